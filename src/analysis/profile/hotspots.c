#include "analysis/profile/hotspots.h"

#include "analysis/parts/lists.h"
#include "analysis/profile/cxx_names.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    wp_hotspot *function;
    wp_hot_line own, calls;
} line_times;

/* The module and any `unit` are kept texts. The latter tells apart two of one name. */
static wp_hotspot *find_in(wp_summary *summary, const char *name, const char *module,
                           const char *unit)
{
    wp_profile *profile = &summary->profile;
    if (!(name = wp_names_keep(&summary->names, name)))
        return NULL;
    uint64_t key =
        wp_joint_key(wp_name_key(name), *module ? wp_name_key(module) : 0, wp_name_key(unit));
    wp_hotspot *function = wp_map_get(&profile->by_name, key);
    if (!function &&
        (function = WP_ADD_KEYED(profile->hotspots, &profile->by_name, key, sizeof *function)))
        *function = (wp_hotspot){name, module, "", .symbol = name};
    return function;
}

static wp_hotspot *find(wp_summary *summary, const char *name, const char *module)
{
    return find_in(summary, name, module, NULL);
}

/* A function may have lines in files that it includes, but not in two that are compiled. */
static bool is_compiled(const char *file)
{
    static const char endings[] = "c cc cpp cxx c++ cu f for f77 f90 f95 f03 f08";
    const char *dot = strrchr(file, '.');
    char ending[8];
    wp_copy_text(ending, sizeof ending, dot ? dot + 1 : "?");
    for (char *letter = ending; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return wp_list_holds(endings, " ", ending);
}

static wp_hotspot *find_unnamed(wp_summary *summary, const char *nearest, const char *module)
{
    const char *file = basename(module);
    wp_sentence name = {0};
    if (*nearest)
        wp_say(&name, "near %s ", wp_say_within(nearest, 700).text);
    wp_say(&name, *file == '[' ? "%.255s" : "[%.255s]", file);
    wp_hotspot *function = find(summary, name.text, module);
    if (!function)
        return NULL;
    function->is_nearest = true;
    const char *symbol = wp_names_keep(&summary->names, nearest);
    function->symbol = symbol ? symbol : "";
    return symbol ? function : NULL;
}

static wp_hotspot *find_named(wp_summary *summary, const wp_scope_record *scope)
{
    char name[WP_TEXT_LIMIT];
    wp_copy_text(name, sizeof name, scope->function);
    wp_strip_signature(name);
    if (scope->marks & WP_SCOPE_NEAREST || !*name)
        return find_unnamed(summary, name, scope->module);
    wp_hotspot *first = find(summary, name, scope->module);
    if (!first || !is_compiled(scope->file))
        return first;
    if (!first->unit)
        first->unit = scope->file;
    return strcmp(basename(first->unit), basename(scope->file)) == 0
               ? first
               : find_in(summary, name, scope->module, scope->file);
}

wp_hotspot *wp_hotspot_at(wp_hotspot_table *table, const wp_place *place, size_t depth)
{
    const wp_scope_record *scope = place->scopes.count ? &place->scopes.items[depth] : NULL;
    uint64_t key =
        wp_joint_key(wp_name_key(place->record.module), scope ? wp_name_key(scope->function) : 0,
                     scope ? 2 * wp_name_key(scope->file) + (scope->marks & WP_SCOPE_NEAREST) : 0);
    wp_hotspot *function = wp_map_get(&table->by_scope, key);
    if (!function) {
        function = scope ? find_named(table->summary, scope)
                         : find_unnamed(table->summary, "", place->record.module);
        if (!function || !wp_map_put(&table->by_scope, key, function))
            return NULL;
    }
    /* A body says nothing of how its function was compiled. */
    if (scope && !(scope->marks & WP_SCOPE_BODY))
        *(depth ? &function->was_inlined : &function->was_called) = true;
    function->is_inlined = function->was_inlined && !function->was_called;
    return function;
}

wp_hotspot *wp_hotspot_standing_in(wp_hotspot_table *table, int stand_in, int kind)
{
    static const char *const names[WP_FRAME_STAND_INS] = {
        [WP_FRAME_UNKNOWN] = "[code in no file]",
        [WP_FRAME_CUT] = "[callers unknown]",
        [WP_FRAME_WORKER] = "[other threads]",
        [WP_FRAME_UNCOUNTED] = "[threads not yet in MPI or OpenMP]",
        [WP_FRAME_UNPLACED] = "[system calls, caller unknown]",
        [WP_FRAME_OTHER] = "[other callees]",
        [WP_FRAME_UNSAMPLED] = "[time without a stack]"};
    bool is_blocked = stand_in == WP_FRAME_UNPLACED && kind == WP_TIME_BLOCKED;
    wp_hotspot *function =
        find(table->summary, is_blocked ? "[blocked, caller unknown]" : names[stand_in], "");
    if (function) {
        function->is_stand_in = true;
        function->stand_in = stand_in;
    }
    return function;
}

bool wp_hotspot_add_line(wp_hotspot_table *table, wp_hotspot *function,
                         const wp_scope_record *scope, double own_seconds, double call_seconds)
{
    if (!scope->line)
        return true;
    uint64_t key =
        wp_joint_key((uintptr_t)function, wp_name_key(scope->file), (uint64_t)scope->line);
    line_times *times = wp_map_get(&table->lines, key);
    if (!times) {
        if (!(times = wp_map_add_new(&table->lines, key, sizeof *times)))
            return false;
        *times = (line_times){function, {scope->file, scope->line}, {scope->file, scope->line}};
    }
    times->own.seconds += own_seconds;
    times->calls.seconds += call_seconds;
    return true;
}

/* The order of a map follows addresses, so ties need an order of their own. */
bool wp_line_is_hotter(const wp_hot_line *line, const wp_hot_line *other)
{
    if (line->seconds != other->seconds || !other->line)
        return line->seconds > other->seconds;
    return line->line != other->line ? line->line < other->line
                                     : strcmp(line->file, other->file) < 0;
}

static void rank_line(const line_times *times)
{
    wp_hotspot *function = times->function;
    wp_hot_line line = times->own;
    for (wp_hot_line *slot = function->lines; slot < function->lines + WP_HOT_LINES; slot++)
        if (line.line && wp_line_is_hotter(&line, slot)) {
            wp_hot_line displaced = *slot;
            *slot = line;
            line = displaced;
        }
    if (wp_line_is_hotter(&times->calls, &function->heaviest_call))
        function->heaviest_call = times->calls;
    const wp_hot_line *best = function->lines->line ? function->lines : &function->heaviest_call;
    if (best->line) {
        function->file = best->file;
        function->line = best->line;
    }
}

void wp_hotspot_table_finish(wp_hotspot_table *table)
{
    size_t cursor = 0;
    for (const line_times *times; (times = wp_map_next(&table->lines, &cursor));)
        rank_line(times);
    wp_map_clear(&table->lines, free);
    wp_map_clear(&table->by_scope, NULL);
}
