#include "analysis/parts/tick_log.h"

#include "format/results/ticks.h"

#include <stdlib.h>

static uint64_t thread_key(uint64_t reference)
{
    return reference >> WP_TICK_NUMBER_BITS;
}

bool wp_tick_log_begin_thread(wp_tick_log *log, const wp_ticks_record *record, wp_error *error)
{
    uint64_t key = thread_key(wp_tick_reference(record->rank, record->thread, 0));
    if (record->rank >> WP_TICK_RANK_BITS || record->thread >> WP_TICK_THREAD_BITS ||
        wp_map_get(&log->threads, key))
        return wp_fail(error, "a 'ticks' record names no new thread");
    if ((log->current = wp_map_add_new(&log->threads, key, sizeof *log->current)))
        *log->current =
            (wp_tick_thread){record->rank, record->thread, log->ticks.count, log->ticks.count};
    return log->current;
}

bool wp_tick_log_add(wp_tick_log *log, const wp_tick_record *record, size_t frame, wp_error *error)
{
    wp_tick_thread *thread = log->current;
    if (!thread || record->number >> WP_TICK_NUMBER_BITS ||
        (thread->end > thread->first && record->number < log->ticks.items[thread->end - 1].number))
        return wp_fail(error, "a 'tick' record is out of order");
    wp_tick tick = {(uint64_t)record->parent,
                    (uint32_t)record->number,
                    (uint32_t)WP_MIN(frame, WP_NO_TICK_FRAME),
                    (float)record->time_us / 1e6F,
                    (float)record->at_us / 1e6F,
                    (float)record->chain_us / 1e6F,
                    record->parent_was_close};
    if (!WP_ADD_COPY(log->ticks, tick))
        return false;
    thread->end++;
    return true;
}

wp_tick_position wp_tick_log_find(const wp_tick_log *log, uint64_t reference)
{
    const wp_tick_thread *thread = wp_map_get(&log->threads, thread_key(reference));
    uint64_t number = reference & ((1U << WP_TICK_NUMBER_BITS) - 1);
    if (!thread || number < WP_FIRST_TICK_NUMBER)
        return (wp_tick_position){0};
    size_t after = thread->first;
    for (size_t span = thread->end - thread->first; span;) {
        size_t half = span / 2;
        bool is_later = log->ticks.items[after + half].number > number;
        after += is_later ? 0 : half + 1;
        span = is_later ? half : span - half - 1;
    }
    bool is_stored = after > thread->first && log->ticks.items[after - 1].number == number;
    return (wp_tick_position){is_stored ? thread : NULL, after - 1};
}

wp_tick_position wp_tick_log_last_of(const wp_tick_log *log, int64_t rank, int64_t thread)
{
    const wp_tick_thread *found =
        wp_map_get(&log->threads, thread_key(wp_tick_reference(rank, thread, 0)));
    return found && found->end > found->first ? (wp_tick_position){found, found->end - 1}
                                              : (wp_tick_position){0};
}

void wp_tick_log_release(wp_tick_log *log)
{
    free(log->ticks.items);
    wp_map_clear(&log->threads, free);
}
