#include "compat/mpitrace/traceback.h"

#include "base/files.h"
#include "code/addresses.h"
#include "code/backtrace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FRAME_LIMIT = 64, PLACE_LIMIT = 10 };

static void print_frame(FILE *stream, const void *address, const wp_loaded_file *file)
{
    fprintf(stream, "%#10.8" PRIxPTR, (uintptr_t)address);
    if (!file)
        return;
    wp_symbol found = wp_name_call(file);
    if (*found.name)
        fprintf(stream, " in %s", found.name);
    if (*found.source)
        fprintf(stream, " at %s:%d", found.source, found.line);
    fprintf(stream, " (%s+%#" PRIx64 ")", file->path, file->address);
}

void wp_traceback_print(int rank, const char *cause)
{
    const void *frames[FRAME_LIMIT];
    int depth = wp_backtrace(frames, FRAME_LIMIT);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    fprintf(stream, "MPI rank %d : %s\n", rank, cause);
    fprintf(stream, "MPI rank %d : traceback instruction addresses :\n", rank);
    for (int i = 0, level = 0; i < depth; i++) {
        wp_loaded_file file;
        bool is_known = wp_loaded_file_at(frames[i], &file);
        if (is_known && wp_is_own_file(&file))
            continue;
        fprintf(stream, "MPI rank %d :  level %d => ", rank, level++);
        print_frame(stream, frames[i], is_known ? &file : NULL);
        fputc('\n', stream);
    }
    fprintf(stream, "MPI rank %d :\n", rank);
    /* One write keeps the lines of several ranks apart. */
    if (fclose(stream) == 0)
        wp_write_all(STDERR_FILENO, text, size);
    free(text);
}

void wp_traceback_returned_error(int rank, const wp_event *event)
{
    static uint64_t told[PLACE_LIMIT];
    uint64_t key = wp_code_key(event->caller);
    int place = 0;
    while (place < PLACE_LIMIT && told[place] && told[place] != key)
        place++;
    if (place == PLACE_LIMIT || told[place])
        return;
    told[place] = key;
    char cause[128];
    snprintf(cause, sizeof cause, "%s returned error %d", wp_calls[event->call].name, event->error);
    wp_traceback_print(rank, cause);
}
