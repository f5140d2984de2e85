#include "sampling/collector/tree.h"

#include "base/hash.h"

/* With more, only the frames that stand in for others are added. */
enum { FRAMES_PER_THREAD = WP_FRAMES / 4, SPARE_PART = 8 };

/* A chained table, which takes a tenth of a wp_map's memory. */
static uint32_t first_in_bucket[WP_FRAMES / 8], next_in_bucket[WP_FRAMES];

/* 0 for want of room. */
static uint32_t find_callee(wp_session *session, uint32_t caller, wp_code_point point, int kind,
                            uint32_t limit)
{
    uint64_t hash = wp_hash_word(wp_hash_word(WP_HASH_SEED, caller), point.address);
    uint32_t *first = &first_in_bucket[(hash >> 32) % WP_COUNT_OF(first_in_bucket)], number;
    for (number = *first; number; number = next_in_bucket[number]) {
        const wp_sampled_frame *frame = &session->frames[number];
        if (frame->caller == caller && frame->file == point.file &&
            frame->address == point.address && frame->kind == kind)
            return number;
    }
    if ((number = WP_PEEK(session->frame_count) + 1) >= limit)
        return 0;
    next_in_bucket[number] = *first;
    *first = number;
    bool counts =
        caller ? session->frames[caller].counts : point.file || point.address != WP_FRAME_UNCOUNTED;
    session->frames[number] =
        (wp_sampled_frame){caller, point.file, point.address, (uint8_t)kind, counts};
    atomic_store(&session->frame_count, number);
    return number;
}

uint32_t wp_tree_find(wp_session *session, int root, const wp_unwound *stack, int kind)
{
    uint32_t room = WP_MIN(WP_PEEK(session->thread_count) * FRAMES_PER_THREAD, WP_FRAMES);
    uint32_t frame = 0, inner;
    if (root >= 0)
        frame = find_callee(session, frame, (wp_code_point){0, (uint64_t)root}, 0, WP_FRAMES);
    if (stack->is_cut)
        frame = find_callee(session, frame, (wp_code_point){0, WP_FRAME_CUT}, 0, room);
    size_t left = stack->count;
    while (left && (inner = find_callee(session, frame, stack->frames[left - 1],
                                        left == 1 ? kind : 0, room - room / SPARE_PART))) {
        frame = inner;
        left--;
    }
    if (stack->count && !left)
        return frame;
    while (!(inner = find_callee(session, frame, (wp_code_point){0, WP_FRAME_OTHER}, kind,
                                 frame ? room : WP_FRAMES)) &&
           frame)
        frame = session->frames[frame].caller;
    return inner;
}

void wp_tree_charge(wp_session *session, uint32_t frame, int64_t time_ns, int64_t end_ns)
{
    wp_sampled_frame *charged = &session->frames[frame];
    double joules_per_ns = wp_session_joules_per_ns(session, end_ns - time_ns, end_ns);
    WP_BUMP(charged->time_ns, time_ns);
    if (joules_per_ns < 0)
        WP_BUMP(charged->unmetered_ns, time_ns);
    else
        WP_BUMP(charged->joules, joules_per_ns * (double)time_ns);
}
