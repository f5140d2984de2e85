/*
 * Each frame has its inclusive figures, so the time of one that is left out stays with its caller.
 * A frame is [caller, function, figure...], and comes after its caller.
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
    double weight; /* its largest share of any width */
    size_t depth;
    size_t number; /* among the frames of the page, from 1; 0 if it is left out */
} frame;

typedef struct {
    const wp_flame_tree *tree;
    frame *frames; /* one for each node of the tree */
    double totals[WP_FLAME_FIGURE_LIMIT];
    wp_map function_numbers;
    json_t *functions, *shown;
    size_t bytes;
} graph;

static void weigh(graph *all, size_t width)
{
    const wp_flame_node *nodes = all->tree->nodes;
    double *total = &all->totals[width];
    *total = NAN;
    for (size_t i = 0; i < all->tree->count; i++)
        if (nodes[i].caller == WP_NO_CALLER && !isnan(nodes[i].figures[width]))
            *total = fmax(*total, 0) + nodes[i].figures[width];
    for (size_t i = 0; *total > 0 && i < all->tree->count; i++)
        all->frames[i].weight = fmax(all->frames[i].weight, nodes[i].figures[width] / *total);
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
static json_int_t function_number(graph *all, const void *function)
{
    uintptr_t known = (uintptr_t)wp_map_get(&all->function_numbers, (uintptr_t)function);
    if (known)
        return (json_int_t)known - 1;
    size_t number = all->function_numbers.count;
    json_t *item = NULL;
    if (wp_map_put(&all->function_numbers, (uintptr_t)function, (void *)(uintptr_t)(number + 1)))
        item = all->tree->describe(function);
    all->functions = append_counted(all, all->functions, item);
    return (json_int_t)number;
}

static json_t *with_figures(json_t *list, const double *figures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        list = append(list, real_or_null(figures[i]));
    return list;
}

/* False if there is no room for it. */
static bool show(graph *all, frame *each)
{
    static const frame whole = {0};
    const wp_flame_node *node = &all->tree->nodes[each - all->frames];
    const frame *caller = node->caller == WP_NO_CALLER ? &whole : &all->frames[node->caller];
    bool has_caller = caller == &whole || caller->number;
    if (!has_caller || caller->depth == DEPTH_LIMIT || all->bytes >= all->tree->byte_limit)
        return false;
    each->depth = caller->depth + 1;
    each->number = json_array_size(all->shown) + 1;
    json_t *item =
        json_pack("[II]", (json_int_t)caller->number, function_number(all, node->function));
    all->shown =
        append_counted(all, all->shown, with_figures(item, node->figures, all->tree->figure_count));
    return true;
}

static json_t *show_heaviest(graph *all, frame **order)
{
    size_t count = all->tree->count, left_out = 0;
    for (size_t i = 0; i < count; i++)
        order[i] = &all->frames[i];
    qsort(order, count, sizeof(frame *), heaviest_first);
    all->functions = json_array();
    all->shown = json_array();
    for (size_t i = 0; i < count && order[i]->weight > 0; i++)
        left_out += !show(all, order[i]);
    return OBJECT({"functions", all->functions}, {"frames", all->shown},
                  {"totals", with_figures(json_array(), all->totals, all->tree->width_count)},
                  {"left_out", json_integer((json_int_t)left_out)});
}

json_t *wp_flame_tree_data(const wp_flame_tree *tree)
{
    if (!tree->count)
        return json_null();
    graph all = {tree, calloc(tree->count, sizeof(frame))};
    frame **order = calloc(tree->count, sizeof(frame *));
    json_t *data = NULL;
    if (all.frames && order) {
        for (size_t width = 0; width < tree->width_count; width++)
            weigh(&all, width);
        data = show_heaviest(&all, order);
    }
    wp_map_clear(&all.function_numbers, NULL);
    free(order);
    free(all.frames);
    return data;
}

static json_t *describe_hotspot(const void *hotspot)
{
    const wp_hotspot *function = hotspot;
    return json_pack("[oooob]", wp_page_text(function->name), wp_page_label(function),
                     wp_page_text(basename(function->module)),
                     wp_page_text(basename(function->file)), function->is_stand_in);
}

static void sum_stacks(const wp_profile *profile, wp_flame_node *nodes)
{
    for (size_t i = profile->tree.count; i-- > 0;) {
        const wp_stack_node *own = &profile->tree.items[i];
        nodes[i].caller = own->caller;
        nodes[i].function = own->function;
        for (wp_stack_figure figure = 0; figure < WP_STACK_FIGURES; figure++) {
            nodes[i].figures[figure] +=
                wp_profile_has(profile, figure) ? wp_own_figure(own, figure) : NAN;
            if (own->caller != WP_NO_CALLER)
                nodes[own->caller].figures[figure] += nodes[i].figures[figure];
        }
    }
}

json_t *wp_flame_data(const wp_profile *profile)
{
    if (!profile->has_stacks || !profile->tree.count)
        return json_null();
    wp_flame_node *nodes = calloc(profile->tree.count, sizeof *nodes);
    if (!nodes)
        return NULL;
    sum_stacks(profile, nodes);
    json_t *data =
        wp_flame_tree_data(&(wp_flame_tree){nodes, profile->tree.count, WP_STACK_FIGURES,
                                            WP_STACK_FIGURES, describe_hotspot, BYTE_LIMIT});
    free(nodes);
    return data;
}
