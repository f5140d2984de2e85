#include "analysis/naming/symbols.h"

#include "analysis/parts/lists.h"
#include "analysis/profile/build.h"
#include "analysis/profile/libraries.h"
#include "base/files.h"
#include "base/hash.h"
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
#include "analysis/parts/safe_text.h"
#include "base/text.h"
#include "code/symbol_file.h"

#include <sys/stat.h>
#include <unistd.h>

/* NULL unless the file is the one that ran. Without a build id, only its age can tell. */
static wp_symbol_file *open_module(const wp_place_record *place, int64_t started_unix_s)
{
    /* A report must not wait for the network, or tell a server which programs are in use. */
    unsetenv("DEBUGINFOD_URLS");
    struct stat status;
    char path[PATH_MAX];
    wp_copy_text(path, sizeof path, place->module);
    if (access(path, F_OK) != 0)
        wp_restore_bytes(path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (!*place->build_id && status.st_mtime > started_unix_s))
        return NULL;
    return wp_symbol_file_open(path, place->build_id, true);
}

static bool name_place(wp_summary *summary, wp_symbol_file *file, const wp_place *place)
{
    const wp_place_record *at = &place->record;
    wp_symbol found;
    wp_lookup wanted =
        wp_functions_have(&summary->functions, place) ? WP_LOOK_UP_SOURCE : WP_LOOK_UP_CALL;
    if (!wp_symbol_file_look_up(file, (uint64_t)at->address, wanted, &found))
        return false;
    wp_record named = {WP_RECORD_PLACE, .place = {at->module, at->build_id, at->address, found.name,
                                                  found.source, found.line}};
    wp_record symbol = symbol_record(at, found.symbol);
    wp_error unused;
    return wp_summary_add(summary, &named, &unused) && wp_summary_add(summary, &symbol, &unused);
}

static int64_t marks_of(const wp_scopes *scopes, size_t depth)
{
    const wp_scope *scope = &scopes->items[depth];
    if (scopes->is_nearest)
        return WP_SCOPE_NEAREST;
    return (scope->is_body ? WP_SCOPE_BODY : 0) | (scope->is_part ? WP_SCOPE_PART : 0);
}

static bool name_scopes(wp_summary *summary, wp_symbol_file *file, const wp_place *place)
{
    const wp_place_record *at = &place->record;
    wp_scopes found;
    /* Every stack begins there, and its debug package takes longer to unpack than a report. */
    bool is_c_library = wp_library_of(at->module) == WP_LIBRARY_C;
    bool whole = wp_symbol_file_find_scopes(file, (uint64_t)at->address, is_c_library, &found);
    for (size_t depth = 0; whole && depth < found.count; depth++) {
        const wp_scope *scope = &found.items[depth];
        wp_record record = {WP_RECORD_SCOPE,
                            .scope = {at->module, at->build_id, at->address, (int64_t)depth,
                                      scope->name, scope->source, scope->line, (int64_t)found.entry,
                                      marks_of(&found, depth)}};
        wp_error unused;
        whole = wp_summary_add(summary, &record, &unused);
    }
    return whole;
}

typedef struct {
    const wp_place *place;
    bool (*name)(wp_summary *, wp_symbol_file *, const wp_place *);
} lookup;

typedef WP_ARRAY(lookup) lookups;

static int compare_modules(const lookup *left, const lookup *right)
{
    int order = strcmp(left->place->record.module, right->place->record.module);
    return order ? order : strcmp(left->place->record.build_id, right->place->record.build_id);
}

static int by_address(const void *a, const void *b)
{
    const lookup *left = a, *right = b;
    int order = compare_modules(left, right);
    return order ? order : WP_ORDER(left->place->record.address, right->place->record.address);
}

static bool list_unnamed(lookups *list, const wp_places *places, __typeof__(name_place) *name)
{
    for (size_t i = 0; i < places->places.count; i++)
        if (!places->places.items[i]->named &&
            !WP_ADD_COPY(*list, (lookup){places->places.items[i], name}))
            return false;
    return true;
}

/* Opens each file once. */
static bool look_up_all(wp_summary *summary, const lookups *list)
{
    wp_symbol_file *file = NULL;
    bool whole = true;
    for (size_t i = 0; whole && i < list->count; i++) {
        const lookup *next = &list->items[i];
        if (!i || compare_modules(next - 1, next) != 0) {
            wp_symbol_file_close(file);
            file = open_module(&next->place->record, summary->run.started_unix_s);
        }
        whole = !file || next->name(summary, file, next->place);
    }
    wp_symbol_file_close(file);
    return whole;
}

static bool name_code(wp_summary *summary, bool with_stacks)
{
    lookups list = {0};
    bool whole = list_unnamed(&list, &summary->code, name_place) &&
                 (!with_stacks || list_unnamed(&list, &summary->stacks.code, name_scopes));
    WP_SORT(list, by_address);
    whole = whole && look_up_all(summary, &list);
    free(list.items);
    wp_sites_group(&summary->sites);
    return whole;
}

bool wp_summary_name_place(wp_summary *summary, wp_map *files, wp_place *place)
{
    const wp_place_record *at = &place->record;
    uint64_t key = wp_hash_word(wp_name_key(at->module), wp_name_key(at->build_id));
    wp_symbol_file **file = wp_map_get(files, key);
    if (!file && (file = wp_map_add_new(files, key, sizeof(wp_symbol_file *))))
        *file = open_module(at, summary->run.started_unix_s);
    place->named = true;
    return file && (!*file || name_place(summary, *file, place));
}

static void close_file(void *file)
{
    wp_symbol_file_close(*(wp_symbol_file **)file);
    free(file);
}

void wp_close_symbol_files(wp_map *files)
{
    wp_map_clear(files, close_file);
}
#else
bool wp_summary_name_place(wp_summary *summary, wp_map *files, wp_place *place)
{
    (void)summary, (void)files;
    return place->named = true;
}

void wp_close_symbol_files(wp_map *files)
{
    (void)files;
}

static bool name_code(wp_summary *summary, bool with_stacks)
{
    return !(summary->code.places.count || (with_stacks && summary->stacks.code.places.count)) ||
           wp_summary_note(summary, "This wattpath was built without libdw, so it cannot turn "
                                    "addresses into functions and lines.");
}
#endif

bool wp_summary_name_places(wp_summary *summary)
{
    return (!summary->latest || name_code(summary->latest, false)) && name_code(summary, true) &&
           wp_summary_build_profile(summary);
}

bool wp_summary_name_functions(wp_summary *summary)
{
    return name_code(summary, false);
}

static size_t write_scopes(wp_writer *writer, const wp_places *code)
{
    size_t count = 0;
    for (size_t i = 0; i < code->places.count; i++) {
        const wp_place *place = code->places.items[i];
        for (size_t depth = 0; depth < place->scopes.count; depth++, count++)
            wp_write(writer, &(wp_record){WP_RECORD_SCOPE, .scope = place->scopes.items[depth]});
    }
    return count;
}

static size_t write_places(wp_writer *writer, const wp_places *code)
{
    size_t count = 0;
    for (size_t i = 0; i < code->places.count; i++) {
        const wp_place_record *place = &code->places.items[i]->record;
        /* A place without a name may get one later, from a debug package. */
        if (*place->function || place->line) {
            wp_write(writer, &(wp_record){WP_RECORD_PLACE, .place = *place});
            wp_record symbol = symbol_record(place, code->places.items[i]->symbol);
            wp_write(writer, &symbol);
            count++;
        }
    }
    return count;
}

bool wp_summary_save_places(const wp_summary *summary, const char *directory, wp_error *error)
{
    wp_writer writer;
    wp_writer_begin(&writer, summary->run_id);
    size_t count = write_scopes(&writer, &summary->stacks.code) +
                   write_places(&writer, &summary->code) +
                   (summary->latest ? write_places(&writer, &summary->latest->code) : 0);
    char path[PATH_MAX];
    bool saved = wp_writer_finish(&writer) && wp_directory_places_path(path, directory) &&
                 (!count || wp_replace_file(path, writer.data, writer.size));
    if (!saved)
        wp_fail(error, "cannot write to %s: %s", directory, strerror(errno));
    free(writer.data);
    return saved;
}
