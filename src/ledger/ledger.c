#include "ledger/ledger.h"

#include "ledger/listener.h"
#include "ledger/recorder.h"

#include <string.h>

wp_recorder_state wp_recorder;
WP_THREAD_LOCAL wp_thread *wp_this_thread;
_Atomic(const wp_listener *) wp_the_listener;

typedef struct {
    wp_offset next;
    uint64_t name_hash;
    _Alignas(WP_CACHE_LINE) char content[];
} ledger_part;

void *wp_ledger_allocate(wp_segment *segment, size_t size, wp_offset *offset)
{
    *offset = wp_segment_allocate(segment, size);
    if (!*offset)
        atomic_store(&wp_ledger_in(segment)->overflowed, true);
    return wp_segment_at(segment, *offset);
}

void *wp_ledger_add_part(wp_segment *segment, const char *name, size_t size)
{
    wp_offset offset;
    ledger_part *part = wp_ledger_allocate(segment, sizeof *part + size, &offset);
    if (!part)
        return NULL;
    part->name_hash = wp_hash_bytes(WP_HASH_SEED, name, strlen(name));
    while (!atomic_compare_exchange_weak(&wp_ledger_in(segment)->first_part, &part->next, offset))
        continue;
    return part->content;
}

void *wp_ledger_part(wp_segment *segment, const char *name)
{
    uint64_t name_hash = wp_hash_bytes(WP_HASH_SEED, name, strlen(name));
    ledger_part *part = wp_follow(segment, &wp_ledger_in(segment)->first_part);
    while (part && part->name_hash != name_hash)
        part = wp_segment_at(segment, part->next);
    return part ? part->content : NULL;
}

wp_tally *wp_recorder_add_tally(wp_thread *thread, wp_call_id call)
{
    static wp_tally scratch;
    wp_offset offset;
    wp_tally *tally = wp_ledger_allocate(wp_recorder.segment, sizeof *tally, &offset);
    if (!tally)
        return thread->tallies[call] = &scratch;
    tally->call = (int32_t)call;
    tally->next = WP_PEEK(thread->first_tally);
    atomic_store(&thread->first_tally, offset);
    return thread->tallies[call] = tally;
}

wp_traffic *wp_recorder_add_traffic(int peer)
{
    static wp_traffic scratch;
    wp_offset offset;
    wp_traffic *traffic = wp_ledger_allocate(wp_recorder.segment, sizeof *traffic, &offset);
    if (!traffic)
        return &scratch;
    traffic->peer = peer;
    traffic->next = WP_PEEK(wp_recorder.ledger->first_traffic);
    atomic_store(&wp_recorder.ledger->first_traffic, offset);
    return traffic;
}

int64_t wp_ledger_latest_ns(const wp_ledger *ledger)
{
    return wp_stopwatch_read(&ledger->measured, wp_clock_now_ns(&ledger->clock));
}

void wp_ledger_halt(wp_ledger *ledger)
{
    int64_t clock_ns = wp_clock_now_ns(&ledger->clock);
    wp_stopwatch_halt(&ledger->measured, clock_ns);
    if (!WP_PEEK(ledger->gone_ns))
        WP_POKE(ledger->gone_ns, clock_ns);
}

wp_chains wp_ledger_chains(wp_segment *segment, int64_t now_ns, bool estimates)
{
    wp_chains longest = {0};
    WP_EACH_THREAD (thread, segment) {
        wp_chains chains = wp_thread_chains(thread, now_ns);
        wp_chain *chain = &chains.across_ranks;
        if (estimates) {
            chain->useful_ns += WP_PEEK(thread->estimated_useful_ns);
            chain->outside_openmp_ns =
                WP_MAX(chain->outside_openmp_ns + WP_PEEK(thread->estimated_outside_openmp_ns),
                       wp_stopwatch_read(&thread->outside_openmp, now_ns));
        }
        wp_chains_merge(&longest, &chains);
    }
    return longest;
}
