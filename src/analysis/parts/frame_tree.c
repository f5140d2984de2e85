#include "analysis/parts/frame_tree.h"

#include "analysis/parts/lists.h"
#include "base/clock.h"

#include <inttypes.h>

void wp_frame_tree_begin_node(wp_frame_tree *stacks)
{
    stacks->node_modules.count = stacks->node_frames.count = 0;
}

bool wp_frame_tree_find(const wp_frame_tree *stacks, int64_t number, size_t *index, wp_error *error)
{
    *index = WP_NO_FRAME;
    if ((size_t)number > stacks->node_frames.count)
        return wp_fail(error, "there is no frame %" PRId64, number);
    if (number)
        *index = stacks->node_frames.items[number - 1];
    return true;
}

static bool find_code(wp_frame_tree *stacks, const wp_frame_record *record, wp_frame *frame,
                      wp_error *error)
{
    if ((size_t)record->module > stacks->node_modules.count)
        return wp_fail(error, "there is no module %" PRId64, record->module);
    if (!record->module) {
        /* A later release may have more of them. */
        frame->stand_in =
            record->address < WP_FRAME_STAND_INS ? (int)record->address : WP_FRAME_UNKNOWN;
        return true;
    }
    const wp_module_record *module = &stacks->node_modules.items[record->module - 1];
    return !*module->path || (frame->place = wp_places_find(&stacks->code, module->path,
                                                            module->build_id, record->address));
}

bool wp_frame_tree_add(wp_frame_tree *stacks, const wp_frame_record *record, wp_error *error)
{
    if (record->kind >= WP_TIME_KINDS)
        return wp_fail(error, "there is no kind of time %" PRId64, record->kind);
    wp_frame frame = {.kind = (int)record->kind};
    if (!wp_frame_tree_find(stacks, record->caller, &frame.caller, error) ||
        !find_code(stacks, record, &frame, error))
        return false;
    uint64_t code = frame.place ? (uintptr_t)frame.place : (uint64_t)frame.stand_in;
    uint64_t key = wp_joint_key(frame.caller, code, (uint64_t)frame.kind);
    size_t index = wp_index_get(&stacks->by_key, key);
    if (index == WP_NO_FRAME) {
        index = stacks->frames.count;
        if (!WP_ADD_COPY(stacks->frames, frame) || !wp_index_put(&stacks->by_key, key, index))
            return false;
    }
    stacks->frames.items[index].seconds += wp_seconds((double)record->time_ns);
    stacks->frames.items[index].joules += (double)record->energy_uj / 1e6;
    return WP_ADD_COPY(stacks->node_frames, index);
}

void wp_frame_tree_release(wp_frame_tree *stacks)
{
    free(stacks->frames.items);
    free(stacks->node_modules.items);
    free(stacks->node_frames.items);
    wp_map_clear(&stacks->by_key, NULL);
    wp_places_release(&stacks->code);
}
