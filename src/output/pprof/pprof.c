/*
 * Protocol buffers that follow each other read as one, with their lists joined. So each item is
 * written as a profile of its own, and the whole is never in memory.
 */
#include "output/pprof/pprof.h"

#include "analysis/parts/safe_text.h"
#include "base/clock.h"
#include "generated/pprof.pb-c.h"
#include "output/export/stack_figures.h"
#include "output/pprof/gzip.h"

#include <stdlib.h>
#include <string.h>

/* The first module is what pprof calls the profile after. It also holds the code of no module. */
enum { PROGRAM_ID = 1 };

typedef struct {
    const wp_summary *summary;
    wp_gzip gzip;
    int64_t text_count;
    wp_map module_ids, function_ids;
    WP_ARRAY(uint64_t) stack;
    bool lacks_memory;
} writer;

static void write_part(writer *out, const WpPprof *part)
{
    wp_pprof__pack_to_buffer(part, &out->gzip.buffer);
}

#define WRITE_ITEM(out, list, item)                                                                \
    do {                                                                                           \
        WpPprof part = WP_PPROF__INIT;                                                             \
        part.n_##list = 1;                                                                         \
        part.list = &(__typeof__(*part.list)){item};                                               \
        write_part(out, &part);                                                                    \
    } while (0)

/* Gives its index. pprof prints texts to a terminal as they are. */
static int64_t write_text(writer *out, const char *text)
{
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    out->lacks_memory |= !safe;
    WRITE_ITEM(out, texts, safe);
    free(safe);
    return out->text_count++;
}

static void write_module(writer *out, uint64_t id, const char *path)
{
    WpPprofModule module = WP_PPROF_MODULE__INIT;
    module.id = id;
    module.path_text = write_text(out, path);
    module.has_functions = module.has_files = module.has_lines = module.has_inlining = true;
    WRITE_ITEM(out, modules, &module);
}

static uint64_t module_id(writer *out, const char *path)
{
    uint64_t id = *path ? (uintptr_t)wp_map_get(&out->module_ids, wp_name_key(path)) : PROGRAM_ID;
    if (id)
        return id;
    id = PROGRAM_ID + 1 + out->module_ids.count;
    out->lacks_memory |= !wp_map_put(&out->module_ids, wp_name_key(path), (void *)(uintptr_t)id);
    write_module(out, id, path);
    return id;
}

/* The tree is one of functions, so each has one frame, with the same id and without a line. */
static void write_function(writer *out, uint64_t id, const wp_hotspot *hotspot)
{
    WpPprofFunction function = WP_PPROF_FUNCTION__INIT;
    WpPprofFrame frame = WP_PPROF_FRAME__INIT;
    WpPprofFrame__Place place = WP_PPROF_FRAME__PLACE__INIT, *places = &place;
    function.id = frame.id = place.function_id = id;
    function.name_text = write_text(out, hotspot->name);
    function.file_text = write_text(out, hotspot->file);
    frame.module_id = module_id(out, hotspot->module);
    frame.n_places = 1;
    frame.places = &places;
    WRITE_ITEM(out, functions, &function);
    WRITE_ITEM(out, frames, &frame);
}

static uint64_t function_id(writer *out, const wp_hotspot *hotspot)
{
    uint64_t id = (uintptr_t)wp_map_get(&out->function_ids, (uintptr_t)hotspot);
    if (id)
        return id;
    id = 1 + out->function_ids.count;
    out->lacks_memory |= !wp_map_put(&out->function_ids, (uintptr_t)hotspot, (void *)(uintptr_t)id);
    write_function(out, id, hotspot);
    return id;
}

static const struct {
    const char *name, *lesser_name, *unit;
    double parts; /* of a second or a joule */
} figures[WP_STACK_FIGURES] = {
    [WP_BY_SECONDS] = {"useful_time", "thread_time", "nanoseconds", 1e9},
    [WP_BY_JOULES] = {"energy", "estimated_energy", "microjoules", 1e6},
    [WP_BY_PATH] = {"critical_path", "estimated_critical_path", "nanoseconds", 1e9},
};

static void write_remark(writer *out, const char *text)
{
    int64_t index = write_text(out, text);
    WRITE_ITEM(out, remark_texts, index);
}

/* The lesser name is for an estimate, and for time from which waiting was not taken out. */
static const char *name_of(const wp_summary *summary, wp_stack_figure which)
{
    bool is_lesser[] = {[WP_BY_SECONDS] = !summary->has_useful,
                        [WP_BY_JOULES] = summary->estimated_nodes > 0,
                        [WP_BY_PATH] = summary->path.is_estimated};
    return is_lesser[which] ? figures[which].lesser_name : figures[which].name;
}

/* Gives the index of its name. */
static int64_t write_figure(writer *out, wp_stack_figure which)
{
    WpPprofFigure figure = WP_PPROF_FIGURE__INIT;
    figure.name_text = write_text(out, name_of(out->summary, which));
    figure.unit_text = write_text(out, figures[which].unit);
    WRITE_ITEM(out, figures, &figure);
    const char *caveat = wp_figure_caveat(out->summary, which);
    if (caveat)
        write_remark(out, caveat);
    return figure.name_text;
}

static void write_program(writer *out)
{
    const char *command = out->summary->run.command;
    char program[256];
    snprintf(program, sizeof program, "%.*s", (int)strcspn(command, " "), command);
    write_module(out, PROGRAM_ID, program);
    write_remark(out, command);
}

static void write_heading(writer *out)
{
    const wp_summary *summary = out->summary;
    WpPprof heading = WP_PPROF__INIT;
    write_text(out, "");
    write_program(out);
    heading.default_figure_text = write_figure(out, WP_BY_SECONDS);
    for (wp_stack_figure figure = WP_BY_SECONDS + 1; figure < WP_STACK_FIGURES; figure++)
        if (wp_profile_has(&summary->profile, figure))
            write_figure(out, figure);
    if (summary->run.started_unix_s < INT64_MAX / WP_NS_PER_S)
        heading.start_unix_ns = summary->run.started_unix_s * WP_NS_PER_S;
    heading.elapsed_ns = summary->rungs.elapsed_ns;
    write_part(out, &heading);
}

static void write_stack(writer *out, size_t innermost)
{
    const wp_profile *profile = &out->summary->profile;
    const wp_stack_node *tree = profile->tree.items;
    int64_t counts[WP_STACK_FIGURES];
    WpPprofStack stack = WP_PPROF_STACK__INIT;
    bool is_empty = true;
    for (wp_stack_figure figure = 0; figure < WP_STACK_FIGURES; figure++)
        if (wp_profile_has(profile, figure)) {
            counts[stack.n_counts] = wp_own_count(&tree[innermost], figure, figures[figure].parts);
            is_empty &= counts[stack.n_counts++] == 0;
        }
    if (is_empty)
        return;
    out->stack.count = 0;
    for (size_t at = innermost; at != WP_NO_CALLER; at = tree[at].caller) {
        uint64_t id = function_id(out, tree[at].function);
        out->lacks_memory |= !WP_ARRAY_PUSH(out->stack, id);
    }
    stack.counts = counts;
    stack.n_frame_ids = out->stack.count;
    stack.frame_ids = out->stack.items;
    WRITE_ITEM(out, stacks, &stack);
}

bool wp_export_pprof(FILE *stream, const wp_summary *summary, wp_error *error)
{
    writer out = {summary};
    if (!wp_gzip_begin(&out.gzip, stream))
        return wp_fail(error, "out of memory");
    write_heading(&out);
    for (size_t i = 0; i < summary->profile.tree.count && !out.lacks_memory && !ferror(stream); i++)
        write_stack(&out, i);
    wp_gzip_end(&out.gzip);
    wp_map_clear(&out.module_ids, NULL);
    wp_map_clear(&out.function_ids, NULL);
    free(out.stack.items);
    return !out.lacks_memory || wp_fail(error, "out of memory");
}
