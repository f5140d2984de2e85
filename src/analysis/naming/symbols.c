#include "analysis/naming/symbols.h"

#include "analysis/parts/lists.h"
#include "base/files.h"
#include "format/results/directory.h"
#include "format/results/writer.h"

#include <errno.h>
#include <string.h>

static wp_record symbol_record(const wp_place_record *place, const char *name)
{
    return (wp_record){WP_RECORD_SYMBOL,
                       .symbol = {place->module, place->build_id, place->address, name}};
}

#ifdef WP_HAVE_LIBDW
#include "code/symbol_file.h"

#include <sys/stat.h>

/* NULL unless the file is the one that ran. Without a build id, only its age can tell. */
static wp_symbol_file *open_module(const wp_place_record *place, int64_t started_unix_s)
{
    struct stat status;
    if (stat(place->module, &status) != 0 || !S_ISREG(status.st_mode) ||
        (!*place->build_id && status.st_mtime > started_unix_s))
        return NULL;
    return wp_symbol_file_open(place->module, place->build_id, true);
}

static bool name_module(wp_summary *summary, wp_place **places, size_t count)
{
    wp_symbol_file *file = open_module(&places[0]->record, summary->run.started_unix_s);
    bool whole = true;
    for (size_t i = 0; file && whole && i < count; i++) {
        const wp_place_record *at = &places[i]->record;
        wp_symbol found;
        wp_lookup wanted =
            wp_functions_have(&summary->functions, places[i]) ? WP_LOOK_UP_SOURCE : WP_LOOK_UP_CALL;
        whole = wp_symbol_file_look_up(file, (uint64_t)at->address, wanted, &found);
        wp_record place = {WP_RECORD_PLACE, .place = {at->module, at->build_id, at->address,
                                                      found.name, found.source, found.line}};
        wp_record symbol = symbol_record(at, found.symbol);
        wp_error unused;
        whole = whole && wp_summary_add(summary, &place, &unused) &&
                wp_summary_add(summary, &symbol, &unused);
    }
    wp_symbol_file_close(file);
    return whole;
}

static int compare_modules(const wp_place *left, const wp_place *right)
{
    int order = left->named - right->named;
    if (!order)
        order = strcmp(left->record.module, right->record.module);
    return order ? order : strcmp(left->record.build_id, right->record.build_id);
}

static int unnamed_first(const void *a, const void *b)
{
    const wp_place *left = *(wp_place *const *)a, *right = *(wp_place *const *)b;
    int order = compare_modules(left, right);
    return order ? order : WP_ORDER(left->record.address, right->record.address);
}

bool wp_summary_name_places(wp_summary *summary)
{
    /* A report must not wait for the network, or tell a server which programs are in use. */
    unsetenv("DEBUGINFOD_URLS");
    WP_SORT(summary->code.places, unnamed_first);
    wp_place **places = summary->code.places.items;
    size_t count = summary->code.places.count;
    for (size_t first = 0, end = 0; first < count && !places[first]->named; first = end) {
        while (end < count && compare_modules(places[first], places[end]) == 0)
            end++;
        if (!name_module(summary, places + first, end - first))
            return false;
    }
    wp_sites_group(&summary->sites);
    return true;
}
#else
bool wp_summary_name_places(wp_summary *summary)
{
    return !summary->code.places.count ||
           wp_summary_note(summary, "This wattpath was built without libdw, so it cannot turn "
                                    "addresses into functions and lines.");
}
#endif

bool wp_summary_save_places(const wp_summary *summary, const char *directory, wp_error *error)
{
    wp_writer writer;
    wp_writer_begin(&writer, summary->run_id);
    size_t count = 0;
    for (size_t i = 0; i < summary->code.places.count; i++) {
        const wp_place_record *place = &summary->code.places.items[i]->record;
        /* A place without a name may get one later, from a debug package. */
        if (*place->function || place->line) {
            wp_write(&writer, &(wp_record){WP_RECORD_PLACE, .place = *place});
            wp_record symbol = symbol_record(place, summary->code.places.items[i]->symbol);
            wp_write(&writer, &symbol);
            count++;
        }
    }
    char path[PATH_MAX];
    bool saved = wp_writer_finish(&writer) && wp_directory_places_path(path, directory) &&
                 (!count || wp_replace_file(path, writer.data, writer.size));
    if (!saved)
        wp_fail(error, "cannot write to %s: %s", directory, strerror(errno));
    free(writer.data);
    return saved;
}
