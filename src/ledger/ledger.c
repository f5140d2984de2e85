#include "ledger/ledger.h"

#include <string.h>

typedef struct {
    wp_offset next;
    uint64_t name_hash;
    _Alignas(WP_CACHE_LINE) char content[];
} ledger_part;

void *wp_ledger_add_part(wp_segment *segment, const char *name, size_t size)
{
    wp_ledger *ledger = wp_ledger_in(segment);
    wp_offset offset = wp_segment_allocate(segment, sizeof(ledger_part) + size);
    ledger_part *part = wp_segment_at(segment, offset);
    if (!part) {
        atomic_store(&ledger->overflowed, true);
        return NULL;
    }
    part->name_hash = wp_hash_bytes(WP_HASH_SEED, name, strlen(name));
    while (!atomic_compare_exchange_weak(&ledger->first_part, &part->next, offset))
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

int64_t wp_ledger_latest_ns(const wp_ledger *ledger)
{
    return wp_stopwatch_read(&ledger->measured, wp_clock_now_ns(&ledger->clock));
}

static wp_rank_chains longest_chains(wp_segment *segment, int64_t now_ns, bool estimates)
{
    wp_rank_chains chains = {0};
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next)) {
        wp_chain chain = wp_thread_chain(thread, now_ns);
        if (estimates) {
            chain.useful_ns += WP_PEEK(thread->estimated_useful_ns);
            chain.outside_openmp_ns =
                WP_MAX(chain.outside_openmp_ns + WP_PEEK(thread->estimated_outside_openmp_ns),
                       wp_stopwatch_read(&thread->outside_openmp, now_ns));
        }
        wp_chain_merge(&chains.longest, &chain);
        int64_t within_rank_ns =
            wp_stopwatch_read(&thread->useful, now_ns) + WP_PEEK(thread->rank_lead_ns);
        chains.within_rank_ns = WP_MAX(chains.within_rank_ns, within_rank_ns);
    }
    return chains;
}

wp_rank_chains wp_ledger_chains(wp_segment *segment, int64_t now_ns)
{
    return longest_chains(segment, now_ns, true);
}

wp_rank_chains wp_ledger_known_chains(wp_segment *segment, int64_t now_ns)
{
    return longest_chains(segment, now_ns, false);
}
