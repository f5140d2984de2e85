#include "job/ledger_records.h"

#include "format/results/meter_records.h"
#include "job/notes.h"

static void write_rank(wp_writer *writer, const wp_ledger *ledger, const wp_chains *chains,
                       int64_t latest_ns)
{
    wp_rank_record rank = {
        .rank = ledger->rank,
        .finished = atomic_load(&ledger->finished),
        .elapsed_ns = latest_ns,
        .rank_chain_ns = chains->within_rank_ns,
        .critical_path_ns = chains->across_ranks.useful_ns,
        .outside_openmp_ns = chains->across_ranks.outside_openmp_ns,
        .missed_chains = atomic_load(&ledger->missed_chains),
        .openmp_unobserved = atomic_load(&ledger->openmp_unobserved),
        .stopped_ns = WP_MAX(WP_PEEK(ledger->stopped_ns), 0),
    };
    wp_write(writer, &(wp_record){WP_RECORD_RANK, .rank = rank});
    if (atomic_load(&ledger->estimates))
        wp_write(writer, &(wp_record){WP_RECORD_ESTIMATE,
                                      .estimate = {WP_MIN(WP_PEEK(ledger->followed_ns), latest_ns),
                                                   WP_PEEK(ledger->uncertainty_ns)}});
    if (rank.openmp_unobserved && *ledger->unobserved_reason)
        wp_write_rank_note(writer, ledger->unobserved_reason);
}

/* Returns how many there are. */
static size_t write_threads(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                            const wp_rank_energy *energy, int64_t latest_ns)
{
    size_t count = 0;
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next), count++) {
        int64_t useful_ns = wp_stopwatch_read(&thread->useful, latest_ns);
        size_t metered = count < energy->count ? energy->threads[count] : SIZE_MAX;
        wp_write_thread(writer, useful_ns, energy->meter, metered);
        wp_overhead_add_thread(&totals->overhead, segment, thread);
    }
    return count;
}

size_t wp_write_ledger(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                       const wp_rank_energy *energy)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    int64_t latest_ns = wp_ledger_latest_ns(ledger);
    wp_chains chains = wp_ledger_chains(segment, latest_ns, true);
    wp_chain_merge(&totals->longest, &chains.across_ranks);
    write_rank(writer, ledger, &chains, latest_ns);
    wp_notes_write(writer, segment);
    wp_node_sites_add(&totals->sites, segment, energy, latest_ns);
    totals->overflowed |= atomic_load(&ledger->overflowed);
    return write_threads(writer, segment, totals, energy, latest_ns);
}

static void write_holders(wp_writer *writer, const wp_chain *chain)
{
    int64_t margin_ns = wp_holders_margin_ns(&chain->holders, chain->useful_ns);
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        wp_holder holder = wp_holder_at(&chain->holders, i, chain->useful_ns);
        wp_holder_record record = {chain->useful_ns, holder.rank, holder.time_ns, margin_ns};
        /* The first carries the margin, even where no rank has any time left. */
        if (holder.rank >= 0 && (holder.time_ns > 0 || (i == 0 && margin_ns)))
            wp_write(writer, &(wp_record){WP_RECORD_HOLDER, .holder = record});
    }
}

void wp_write_node_totals(wp_writer *writer, wp_node_totals *totals)
{
    const wp_overhead *overhead = &totals->overhead;
    wp_write(writer,
             &(wp_record){WP_RECORD_OVERHEAD, .overhead = {wp_overhead_foreground_ns(overhead),
                                                           overhead->background_ns}});
    wp_node_sites_write(writer, &totals->sites);
    write_holders(writer, &totals->longest);
    if (totals->overflowed)
        wp_write_note(writer, "A rank had too many threads or peers to record them all, so the "
                              "counts are too low.");
}
