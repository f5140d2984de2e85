#include "sampling/collector/tree.h"

#include "base/hash.h"

/*
 * Callers get only a part of the room, so that a late sample still finds some for its innermost
 * frame. The spare part is for the frames that stand in for others.
 */
enum { FRAMES_PER_THREAD = 10240, CALLERS_PART = 2, SPARE_PART = 8 };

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
        (wp_sampled_frame){caller, (uint32_t)kind, counts, point.file, point.address};
    atomic_store(&session->frame_count, number);
    return number;
}

/* For what does not fit below a frame. Without room even for that, it lies further out. */
static uint32_t find_stand_in(wp_session *session, uint32_t frame, int kind, uint32_t room)
{
    uint32_t inner;
    while (!(inner = find_callee(session, frame, (wp_code_point){0, WP_FRAME_OTHER}, kind,
                                 frame ? room : WP_FRAMES)) &&
           frame)
        frame = session->frames[frame].caller;
    return inner;
}

uint32_t wp_tree_find(wp_session *session, int root, const wp_unwound *stack, int kind)
{
    static uint32_t caller_count;
    uint32_t room = WP_MIN(WP_PEEK(session->thread_count) * FRAMES_PER_THREAD, WP_FRAMES);
    uint32_t most = room - room / SPARE_PART, frame = 0, inner;
    if (root >= 0)
        frame = find_callee(session, frame, (wp_code_point){0, (uint64_t)root}, 0, WP_FRAMES);
    if (stack->is_cut)
        frame = find_callee(session, frame, (wp_code_point){0, WP_FRAME_CUT}, 0, room);
    uint32_t count_before = WP_PEEK(session->frame_count);
    size_t left = stack->count;
    while (left > 1 && (inner = find_callee(session, frame, stack->frames[left - 1], 0,
                                            caller_count < room / CALLERS_PART ? most : 0))) {
        frame = inner;
        left--;
    }
    caller_count += WP_PEEK(session->frame_count) - count_before;
    uint32_t caller = left > 1 ? find_stand_in(session, frame, 0, room) : frame;
    inner = left ? find_callee(session, caller, stack->frames[0], kind, most) : 0;
    return inner ? inner : find_stand_in(session, frame, kind, room);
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
