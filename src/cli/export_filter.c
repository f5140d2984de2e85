#include "cli/export_filter.h"

#include "cli/command.h"
#include "filter/filter_file.h"
#include "report/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool write_file(const char *path, wp_filter_entry *entries, size_t count, wp_error *error)
{
    bool is_file = strcmp(path, "-") != 0;
    FILE *stream = is_file ? fopen(path, "wx") : stdout;
    if (!stream)
        return wp_fail(error, "cannot write %s: %s", path, strerror(errno));
    wp_filter_file_write(stream, entries, count);
    bool failed = ferror(stream);
    if ((is_file ? fclose(stream) : fflush(stream)) == 0 && !failed)
        return true;
    wp_fail(error, "cannot write %s: %s", is_file ? path : "to standard output", strerror(errno));
    if (is_file)
        unlink(path);
    return false;
}

static bool export_functions(const char *path, const wp_functions *functions, wp_error *error)
{
    wp_filter_entry *entries = calloc(functions->list.count, sizeof *entries);
    if (!entries)
        return wp_fail(error, "out of memory");
    size_t nameless = 0;
    for (size_t i = 0; i < functions->list.count; i++) {
        const wp_function_summary *function = functions->list.items[i];
        const wp_place_record *place = &function->place->record;
        /* One that is long on some rank is worth measuring on all. */
        bool excluded = wp_function_was_filtered(function) && !(function->marks & WP_FUNCTION_LONG);
        entries[i] = (wp_filter_entry){place->symbol, place->function, excluded};
        nameless += excluded && !*place->symbol;
    }
    bool done = write_file(path, entries, functions->list.count, error);
    free(entries);
    if (done && nameless)
        wp_complain("the file lacks %zu filtered function%s without a name", nameless,
                    wp_plural(nameless));
    return done;
}

bool wp_export_filter(const char *path, const char *directory, wp_error *error)
{
    wp_summary summary;
    bool done = wp_summary_load(&summary, directory, error) &&
                (summary.functions.list.count ||
                 wp_fail(error,
                         "%s holds no function profile; build the program with "
                         "-finstrument-functions",
                         directory)) &&
                (wp_summary_name_places(&summary) || wp_fail(error, "out of memory")) &&
                export_functions(path, &summary.functions, error);
    wp_summary_release(&summary);
    return done;
}
