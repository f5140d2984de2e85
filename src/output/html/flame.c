/*
 * Each frame has its inclusive figures, so the time of one that is left out stays with its caller.
 * A frame is [caller, function, seconds, joules, path seconds], and comes after its caller.
 */
#include "output/html/flame.h"

#include "output/export/stack_figures.h"
#include "output/html/names.h"
#include "output/html/page.h"
#include "output/json/values.h"

#include <stdlib.h>
#include <string.h>

enum { BYTE_LIMIT = 1200000, DEPTH_LIMIT = 256 };

typedef struct {
    double inclusive[WP_STACK_FIGURES];
    double weight; /* its largest share of any figure */
    size_t depth;
    size_t number; /* among the frames of the page, from 1; 0 if it is left out */
} frame;

typedef struct {
    const wp_profile *profile;
    frame *frames; /* one for each node of the tree */
    frame whole;
    wp_map function_numbers;
    json_t *functions, *shown;
    size_t bytes;
} graph;

static frame *caller_of(graph *all, size_t node)
{
    size_t caller = all->profile->tree.items[node].caller;
    return caller == WP_NO_CALLER ? &all->whole : &all->frames[caller];
}

static void weigh(graph *all)
{
    size_t count = all->profile->tree.count;
    for (wp_stack_figure figure = 0; figure < WP_STACK_FIGURES; figure++) {
        for (size_t i = count; i-- > 0;) {
            all->frames[i].inclusive[figure] += wp_own_figure(&all->profile->tree.items[i], figure);
            caller_of(all, i)->inclusive[figure] += all->frames[i].inclusive[figure];
        }
        double total = all->whole.inclusive[figure];
        for (frame *each = all->frames; total > 0 && each < all->frames + count; each++)
            each->weight = WP_MAX(each->weight, each->inclusive[figure] / total);
    }
}

/* A caller weighs at least as much as its callee, and lies before it, so it comes first. */
static int heaviest_first(const void *first, const void *second)
{
    const frame *a = *(frame *const *)first, *b = *(frame *const *)second;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : (a > b) - (a < b);
}

static json_t *append_counted(graph *all, json_t *list, json_t *item)
{
    all->bytes += wp_page_bytes(item) + 1;
    return append(list, item);
}

/* From 0. Want of memory leaves `functions` NULL. */
static json_int_t function_number(graph *all, const wp_hotspot *function)
{
    uintptr_t known = (uintptr_t)wp_map_get(&all->function_numbers, (uintptr_t)function);
    if (known)
        return (json_int_t)known - 1;
    size_t number = all->function_numbers.count;
    json_t *item = NULL;
    if (wp_map_put(&all->function_numbers, (uintptr_t)function, (void *)(uintptr_t)(number + 1)))
        item = json_pack("[oooob]", wp_page_text(function->name), wp_page_label(function),
                         wp_page_text(basename(function->module)),
                         wp_page_text(basename(function->file)), function->is_stand_in);
    all->functions = append_counted(all, all->functions, item);
    return (json_int_t)number;
}

static json_t *with_figures(const graph *all, json_t *list, const frame *each)
{
    for (wp_stack_figure figure = 0; figure < WP_STACK_FIGURES; figure++)
        list = append(list, real_if(wp_profile_has(all->profile, figure), each->inclusive[figure]));
    return list;
}

/* False if there is no room for it. */
static bool show(graph *all, frame *each)
{
    size_t node = (size_t)(each - all->frames);
    const frame *caller = caller_of(all, node);
    bool has_caller = caller == &all->whole || caller->number;
    if (!has_caller || caller->depth == DEPTH_LIMIT || all->bytes >= BYTE_LIMIT)
        return false;
    each->depth = caller->depth + 1;
    each->number = json_array_size(all->shown) + 1;
    json_t *item = json_pack("[II]", (json_int_t)caller->number,
                             function_number(all, all->profile->tree.items[node].function));
    all->shown = append_counted(all, all->shown, with_figures(all, item, each));
    return true;
}

static json_t *show_heaviest(graph *all, frame **order)
{
    size_t count = all->profile->tree.count, left_out = 0;
    for (size_t i = 0; i < count; i++)
        order[i] = &all->frames[i];
    qsort(order, count, sizeof(frame *), heaviest_first);
    all->functions = json_array();
    all->shown = json_array();
    for (size_t i = 0; i < count && order[i]->weight > 0; i++)
        left_out += !show(all, order[i]);
    return OBJECT({"functions", all->functions}, {"frames", all->shown},
                  {"totals", with_figures(all, json_array(), &all->whole)},
                  {"left_out", json_integer((json_int_t)left_out)});
}

json_t *wp_flame_data(const wp_profile *profile)
{
    if (!profile->has_stacks || !profile->tree.count)
        return json_null();
    graph all = {profile, calloc(profile->tree.count, sizeof(frame))};
    frame **order = calloc(profile->tree.count, sizeof(frame *));
    json_t *data = NULL;
    if (all.frames && order) {
        weigh(&all);
        data = show_heaviest(&all, order);
    }
    wp_map_clear(&all.function_numbers, NULL);
    free(order);
    free(all.frames);
    return data;
}
