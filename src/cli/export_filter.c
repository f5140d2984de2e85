#include "cli/export_filter.h"

#include "analysis/naming/symbols.h"
#include "analysis/parts/safe_text.h"
#include "cli/command.h"
#include "cli/printing/output.h"
#include "filter/filter_file.h"

#include <stdlib.h>
#include <string.h>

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
    size_t count = 0, nameless = 0;
    for (; entries && count < functions->list.count; count++) {
        const wp_function_summary *function = functions->list.items[count];
        char *symbol = strdup(function->place->symbol);
        if (!symbol)
            break;
        wp_restore_bytes(symbol);
        /* One that is long on some rank is worth measuring on all. */
        bool excluded = wp_function_was_filtered(function) && !(function->marks & WP_FUNCTION_LONG);
        entries[count] = (wp_filter_entry){symbol, function->place->record.function, excluded};
        nameless += excluded && !*symbol;
    }
    bool done = entries && count == functions->list.count
                    ? wp_write_output(path, write_entries, &(entry_list){entries, count}, error)
                    : wp_fail(error, "out of memory");
    while (count)
        free((char *)entries[--count].symbol);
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
