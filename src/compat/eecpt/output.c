#include "compat/eecpt/output.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static FILE *stream_named(const char *path)
{
    if (!*path || strcasecmp(path, "stdout") == 0)
        return stdout;
    return strcasecmp(path, "stderr") == 0 ? stderr : NULL;
}

bool wp_eecpt_is_stream(const char *path)
{
    return stream_named(path);
}

/*
 * What the program has buffered goes first, or the text could land inside one of its lines. If the
 * program has closed the stream, the descriptor may be one of its files by now, and fileno fails.
 */
static bool write_behind(FILE *stream, const char *text, size_t size)
{
    if (ftrylockfile(stream) == 0) {
        fflush_unlocked(stream);
        funlockfile(stream);
    }
    return wp_write_all(fileno_unlocked(stream), text, size);
}

static bool write_over(const char *path, const char *text, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    bool written = wp_write_all(descriptor, text, size);
    return close(descriptor) == 0 && written;
}

bool wp_eecpt_print(const char *path, wp_eecpt_printer *print, const void *context)
{
    char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return false;
    print(memory, context);
    FILE *stream = stream_named(path);
    bool written = fclose(memory) == 0 &&
                   (stream ? write_behind(stream, text, size) : write_over(path, text, size));
    free(text);
    return written;
}
