#include "output/compare/page.h"

#include "analysis/changes/stacks.h"
#include "output/compare/figures.h"
#include "output/compare/json.h"
#include "output/html/flame.h"
#include "output/html/names.h"
#include "output/html/page.h"
#include "output/json/values.h"
#include "output/layout/short_names.h"

#include <stdlib.h>

/* With the scripts, these stay well under 10 MB. The pairs with details share the last two. */
enum { RUN_BYTES = 1500000, PAIR_BYTES = 1500000, TABLE_BYTES = 700000, FLAME_BYTES = 1600000 };
enum { DETAILED_PAIRS = 8, LABEL_COLUMNS = 100 };

typedef struct {
    json_t *items;
    size_t bytes_left;
} list;

/* Takes over the item. False if there is no room for it. */
static bool add_if_room(list *to, json_t *item)
{
    size_t bytes = wp_page_bytes(item) + 1;
    if (bytes > to->bytes_left || json_array_size(to->items) == WP_PAGE_ROWS) {
        json_decref(item);
        return false;
    }
    to->bytes_left -= bytes;
    to->items = append(to->items, item);
    return to->items;
}

static json_t *table_data(const wp_change_table *table, size_t bytes)
{
    if (!table->is_known)
        return json_null();
    const char *labels[WP_PAGE_ROWS] = {0};
    size_t count = WP_MIN(table->list.count, WP_PAGE_ROWS);
    for (size_t i = 0; i < count; i++)
        labels[i] = table->list.items[i].code->label;
    char **brief = wp_short_names(labels, count, LABEL_COLUMNS);
    if (!brief)
        return NULL;
    list rows = {json_array(), bytes};
    for (size_t i = 0; i < count; i++)
        if (!add_if_room(
                &rows, put(wp_change_json(&table->list.items[i]), "label", wp_page_text(brief[i]))))
            break;
    wp_short_names_release(brief);
    return OBJECT({"items", rows.items}, {"count", total_if(true, table->list.count)});
}

static json_t *describe_code(const void *function)
{
    const wp_cost *code = function;
    const char *name = *code->kind ? code->label : code->name;
    wp_hotspot as_sampled = {name, .is_nearest = code->is_unnamed || *code->kind};
    return json_pack("[oooob]", wp_page_text(name), wp_page_label(&as_sampled),
                     wp_page_text(code->module), wp_page_text(code->file), code->is_stand_in);
}

/* For each unit: what has moved, the figures before and after; and then each clear change. */
static wp_flame_node node_of(const wp_changed_frame *frame)
{
    wp_flame_node node = {frame->caller, frame->change.code};
    double *next = node.figures;
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++) {
        *next++ = frame->moved[unit];
        *next++ = frame->change.in[unit].of[WP_BEFORE];
        *next++ = frame->change.in[unit].of[WP_AFTER];
    }
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++)
        *next++ = frame->change.in[unit].is_clear ? frame->change.in[unit].change : NAN;
    return node;
}

static json_t *flame_data(const wp_changes *changes, size_t bytes)
{
    enum { WIDTHS = 3 * WP_COST_UNITS };
    if (!changes->tables[WP_COSTS_OF_FUNCTIONS].is_known)
        return json_null();
    wp_changed_frames frames = {0};
    wp_flame_node *nodes =
        wp_find_changed_frames(changes, &frames) ? calloc(frames.count + 1, sizeof *nodes) : NULL;
    for (size_t i = 0; nodes && i < frames.count; i++)
        nodes[i] = node_of(&frames.items[i]);
    json_t *data =
        nodes ? wp_flame_tree_data(&(wp_flame_tree){nodes, frames.count, WIDTHS + WP_COST_UNITS,
                                                    WIDTHS, describe_code, bytes})
              : NULL;
    free(nodes);
    free(frames.items);
    return data;
}

static json_t *details_of(const wp_changes *changes, size_t sharers)
{
    json_t *details = OBJECT({"flame", flame_data(changes, FLAME_BYTES / sharers)},
                             {"joules_alike", json_boolean(changes->are_joules_alike)});
    for (wp_cost_kind kind = 0; kind < WP_COST_KINDS; kind++)
        details = put(details, wp_change_table_keys[kind],
                      table_data(&changes->tables[kind], TABLE_BYTES / sharers));
    return details;
}

static json_t *pairs_data(const wp_study *study)
{
    size_t sharers = WP_MIN(study->pairs.count, DETAILED_PAIRS);
    list pairs = {json_array(), PAIR_BYTES};
    for (size_t i = 0; i < study->pairs.count; i++) {
        const wp_pair *pair = &study->pairs.items[i];
        json_t *head = wp_pair_head_json(study, pair);
        if (!add_if_room(&pairs, head))
            break;
        if (!pair->has_code)
            continue;
        json_t *details = i < sharers ? details_of(&pair->changes, sharers) : json_null();
        if (json_object_set_new(head, "details", details) != 0) {
            json_decref(pairs.items);
            return NULL;
        }
    }
    return pairs.items;
}

static json_t *runs_data(const wp_study *study)
{
    list runs = {json_array(), RUN_BYTES};
    for (size_t i = 0; i < study->count; i++)
        if (!add_if_room(&runs, wp_run_json(study, &study->points[i])))
            break;
    return runs.items;
}

/* The page puts an uncertainty beside its factor. */
static json_t *rows_data(const wp_study *study)
{
    static const char *const units[] = {"count",   "factor", NULL,           "ratio",
                                        "seconds", "joules", "joule_seconds"};
    json_t *rows = json_array();
    wp_column figures = wp_column_of(study, study->points);
    for (const wp_cell *row = figures.cells; row < figures.cells + figures.count; row++)
        if (row->unit != WP_CELL_UNCERTAINTY && (study->is_scaling || !row->is_of_scaling))
            rows = append(rows, json_pack("{ss ss si ss}", "key", row->key, "label", row->label,
                                          "depth", row->depth, "unit", units[row->unit]));
    return rows;
}

json_t *wp_study_page_data(const wp_study *study)
{
    json_t *leaves = json_array();
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        if (wp_factor_is_leaf(factor))
            leaves = append(leaves, json_string(wp_factor_table[factor].key));
    return PUT_ALL(wp_study_head_json(study), {"runs", runs_data(study)},
                   {"run_count", total_if(true, study->count)}, {"changes", pairs_data(study)},
                   {"rows", rows_data(study)}, {"leaves", leaves});
}
