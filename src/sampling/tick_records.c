#include "sampling/tick_records.h"

#include <math.h>
#include <stdlib.h>

static const wp_thread *slot_of(const wp_sampled_thread *thread, wp_segment *ledger)
{
    const wp_thread *slot = wp_follow(ledger, &thread->slot);
    return slot && atomic_load(&thread->state) == WP_THREAD_LIVE &&
                   WP_PEEK(slot->tid) == thread->tid
               ? slot
               : NULL;
}

uint64_t wp_last_tick(wp_segment *segment, wp_segment *ledger)
{
    const wp_session *session = wp_session_in(segment);
    int64_t now_ns = wp_ledger_latest_ns(wp_ledger_in(ledger));
    wp_chain longest = wp_ledger_chains(ledger, now_ns, false).across_ranks;
    for (uint32_t i = 0; i < atomic_load(&session->thread_count); i++) {
        const wp_sampled_thread *thread = wp_follow(segment, &session->threads[i]);
        const wp_thread *slot = thread ? slot_of(thread, ledger) : NULL;
        if (slot && wp_thread_chain(slot, now_ns).useful_ns == longest.useful_ns)
            return thread->log.owner + atomic_load(&thread->log.open);
    }
    return longest.reference & WP_TICK_BITS;
}

static int by_tick(const void *a, const void *b)
{
    const wp_logged_sample *left = a, *right = b;
    if (left->tick != right->tick)
        return left->tick > right->tick ? 1 : -1;
    return (left->measured_ns > right->measured_ns) - (left->measured_ns < right->measured_ns);
}

/* Gives how many are recent enough, in the order of their ticks. */
static size_t list_samples(const wp_sampled_thread *thread, uint32_t epoch, wp_logged_sample *kept)
{
    size_t count = 0;
    for (uint64_t i = 0; i < WP_MIN(atomic_load(&thread->samples_logged), WP_TICKS_KEPT); i++)
        if (thread->samples[i].epoch + WP_EPOCHS_KEPT > epoch)
            kept[count++] = thread->samples[i];
    qsort(kept, count, sizeof *kept, by_tick);
    return count;
}

/* The thread was useful from the sample to the end of its tick. */
static void put_sample(wp_tick_record *record, const wp_tick_source *rank,
                       const wp_logged_sample *sample)
{
    bool is_known = sample->frame <= rank->frame_count;
    bool computes = wp_session_in(rank->segment)->frames[sample->frame].kind == WP_TIME_COMPUTING;
    record->frame = is_known ? rank->frames[sample->frame] : 0;
    record->time_us = llround(wp_fit_scale(rank->fit, computes) * sample->time_ns / 1e3);
    int64_t earlier_us = WP_MAX(record->at_us - sample->measured_ns / WP_NS_PER_US, 0);
    record->at_us -= earlier_us;
    record->chain_us -= earlier_us;
}

/* False if it is in no chain. The open tick comes after whatever its slot has last heard of. */
static bool describe(const wp_sampled_thread *thread, wp_segment *ledger, uint64_t number,
                     wp_tick_record *record)
{
    const wp_logged_tick *tick = &thread->log.ticks[number % WP_TICKS_KEPT];
    uint64_t parent = WP_PEEK(tick->parent);
    int64_t end_ns = WP_PEEK(tick->end_ns), chain_ns = WP_PEEK(tick->within_rank_ns);
    if (number >= atomic_load(&thread->log.open)) {
        const wp_thread *slot = slot_of(thread, ledger);
        if (!slot)
            return false;
        parent = WP_PEEK(slot->reference);
        end_ns = wp_ledger_latest_ns(wp_ledger_in(ledger));
        chain_ns = wp_thread_within_rank_ns(slot, end_ns);
    }
    *record = (wp_tick_record){(int64_t)number, .parent = (int64_t)(parent & WP_TICK_BITS),
                               end_ns / WP_NS_PER_US, chain_ns / WP_NS_PER_US,
                               (parent & WP_TICK_CLOSE) != 0};
    return end_ns >= 0;
}

static void write_thread(wp_writer *writer, const wp_tick_source *rank,
                         const wp_sampled_thread *thread, wp_logged_sample *sample)
{
    size_t count = list_samples(thread, WP_PEEK(wp_session_in(rank->segment)->epoch), sample);
    const wp_logged_sample *end = sample + count;
    uint64_t open = atomic_load(&thread->log.open), previous = WP_NO_TICK;
    uint64_t number = count < atomic_load(&thread->samples_logged) && count ? sample->tick : 0;
    number = WP_MAX(number, open - WP_MIN(open - WP_FIRST_TICK_NUMBER, WP_TICKS_KEPT - 1));
    for (; number <= open; number++) {
        while (sample < end && sample->tick < number)
            sample++;
        wp_tick_record record;
        if (!describe(thread, rank->ledger, number, &record))
            continue;
        if (previous && (uint64_t)record.parent == previous)
            record.parent = WP_PREVIOUS_TICK;
        do {
            wp_record line = {WP_RECORD_TICK, .tick = record};
            if (sample < end && sample->tick == number)
                put_sample(&line.tick, rank, sample++);
            wp_write(writer, &line);
        } while (sample < end && sample->tick == number);
        previous = thread->log.owner + number;
    }
}

void wp_write_ticks(wp_writer *writer, const wp_tick_source *rank)
{
    const wp_session *session = wp_session_in(rank->segment);
    wp_logged_sample *samples = malloc(WP_TICKS_KEPT * sizeof *samples);
    for (uint32_t i = 0; samples && i < atomic_load(&session->thread_count); i++) {
        const wp_sampled_thread *thread = wp_follow(rank->segment, &session->threads[i]);
        if (!thread || !atomic_load(&thread->log.open))
            continue;
        wp_write(writer, &(wp_record){WP_RECORD_TICKS, .ticks = {session->rank, i}});
        write_thread(writer, rank, thread, samples);
    }
    free(samples);
}
