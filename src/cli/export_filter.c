#include "cli/export_filter.h"

#include "analysis/naming/symbols.h"
#include "cli/command.h"
#include "cli/printing/output.h"
#include "filter/filter_file.h"

#include <stdlib.h>

typedef struct {
    wp_filter_entry *entries;
    size_t count;
} entry_list;

static bool write_entries(FILE *stream, const void *list, wp_error *error)
{
    (void)error;
    wp_filter_file_write(stream, ((const entry_list *)list)->entries,
                         ((const entry_list *)list)->count);
    return true;
}

static bool export_functions(const char *path, const wp_functions *functions, wp_error *error)
{
    wp_filter_entry *entries = calloc(functions->list.count, sizeof *entries);
    if (!entries)
        return wp_fail(error, "out of memory");
    size_t nameless = 0;
    for (size_t i = 0; i < functions->list.count; i++) {
        const wp_function_summary *function = functions->list.items[i];
        const char *symbol = function->place->symbol;
        /* One that is long on some rank is worth measuring on all. */
        bool excluded = wp_function_was_filtered(function) && !(function->marks & WP_FUNCTION_LONG);
        entries[i] = (wp_filter_entry){symbol, function->place->record.function, excluded};
        nameless += excluded && !*symbol;
    }
    bool done =
        wp_write_output(path, write_entries, &(entry_list){entries, functions->list.count}, error);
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
                (wp_summary_name_functions(&summary) || wp_fail(error, "out of memory")) &&
                export_functions(path, &summary.functions, error);
    wp_summary_release(&summary);
    return done;
}
