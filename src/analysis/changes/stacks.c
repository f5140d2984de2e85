#include "analysis/changes/stacks.h"

#include "analysis/parts/lists.h"

#include <math.h>

/* Puts a figure on a side, which has then been seen. */
static void add_figures(wp_change *change, wp_side side, const double *figures, double scale)
{
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++) {
        double *sum = &change->in[unit].of[side];
        *sum = (change->sides[side] ? *sum : 0) + scale * figures[unit];
    }
    change->sides[side] = change->code;
}

static void add_change(wp_change *sum, const wp_change *more)
{
    for (wp_side side = 0; side < WP_SIDES; side++)
        if (more->sides[side])
            add_figures(
                sum, side,
                (double[]){more->in[WP_IN_SECONDS].of[side], more->in[WP_IN_JOULES].of[side]}, 1);
}

static wp_changed_frame frame_of(size_t caller, const wp_cost *code)
{
    wp_change unseen = {code, .in = {{{NAN, NAN}}, {{NAN, NAN}}}};
    return (wp_changed_frame){caller, unseen, .own = unseen};
}

static bool add_side(const wp_changes *changes, wp_side side, wp_changed_frames *frames,
                     wp_map *known)
{
    const wp_account *account = changes->accounts[side];
    size_t *numbers = calloc(account->tree.count + 1, sizeof *numbers);
    bool whole = numbers;
    for (size_t i = 0; whole && i < account->tree.count; i++) {
        const wp_cost_node *node = &account->tree.items[i];
        const wp_cost *code = wp_code_of(&changes->tables[WP_COSTS_OF_FUNCTIONS], node->function);
        size_t caller = node->caller == WP_NO_CALLER ? WP_NO_CALLER : numbers[node->caller];
        uint64_t key = wp_joint_key(caller, (uintptr_t)code, 0);
        if ((numbers[i] = wp_index_get(known, key)) == SIZE_MAX) {
            numbers[i] = frames->count;
            whole = WP_ADD_COPY(*frames, frame_of(caller, code)) &&
                    wp_index_put(known, key, numbers[i]);
        }
        if (whole)
            add_figures(&frames->items[numbers[i]].own, side, node->of,
                        wp_changes_scale(changes, side));
    }
    free(numbers);
    return whole;
}

/* Stacks hold only useful time, and so would miss a change of balance. */
static bool add_waiting(const wp_change_table *sites, wp_changed_frames *frames)
{
    static const wp_cost waiting = {"[waiting]", "", "", "", "", "[waiting]", .is_stand_in = true};
    size_t caller = frames->count;
    if (!sites->list.count)
        return true;
    wp_changed_frame top = frame_of(WP_NO_CALLER, &waiting);
    for (wp_side side = 0; side < WP_SIDES; side++)
        add_figures(&top.own, side, (double[WP_COST_UNITS]){0}, 1);
    bool whole = WP_ADD_COPY(*frames, top);
    for (size_t i = 0; whole && i < sites->list.count; i++) {
        wp_changed_frame frame = frame_of(caller, sites->list.items[i].code);
        add_change(&frame.own, &sites->list.items[i]);
        whole = WP_ADD_COPY(*frames, frame);
    }
    return whole;
}

static double clear_size(const wp_difference *difference)
{
    return difference->is_clear ? fabs(difference->change) : 0;
}

/* Its callees have been added to it. Their changes may be clear only as a sum. */
static void finish(const wp_changes *changes, wp_cost_kind kind, wp_changed_frame *frame)
{
    add_change(&frame->change, &frame->own);
    wp_changes_judge(changes, kind, &frame->own);
    wp_changes_judge(changes, kind, &frame->change);
    for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++)
        frame->moved[unit] = fmax(frame->moved[unit] + clear_size(&frame->own.in[unit]),
                                  clear_size(&frame->change.in[unit]));
}

bool wp_find_changed_frames(const wp_changes *changes, wp_changed_frames *frames)
{
    wp_map known = {0};
    bool whole =
        add_side(changes, WP_BEFORE, frames, &known) && add_side(changes, WP_AFTER, frames, &known);
    wp_map_clear(&known, NULL);
    size_t sampled_count = frames->count;
    if (!whole || !add_waiting(&changes->tables[WP_COSTS_OF_SITES], frames))
        return false;
    for (size_t i = frames->count; i-- > 0;) {
        wp_changed_frame *frame = &frames->items[i];
        finish(changes, i < sampled_count ? WP_COSTS_OF_FUNCTIONS : WP_COSTS_OF_SITES, frame);
        if (frame->caller == WP_NO_CALLER)
            continue;
        add_change(&frames->items[frame->caller].change, &frame->change);
        for (wp_cost_unit unit = 0; unit < WP_COST_UNITS; unit++)
            frames->items[frame->caller].moved[unit] += frame->moved[unit];
    }
    return true;
}
