#include "ledger/ledger.h"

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
