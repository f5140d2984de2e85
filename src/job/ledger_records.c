#include "job/ledger_records.h"

#include "format/results/meter_records.h"
#include "job/source.h"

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
    };
    wp_write(writer, &(wp_record){WP_RECORD_RANK, .rank = rank});
    if (atomic_load(&ledger->estimates))
        wp_write(writer, &(wp_record){WP_RECORD_ESTIMATE,
                                      .estimate = {WP_MIN(WP_PEEK(ledger->followed_ns), latest_ns),
                                                   WP_PEEK(ledger->uncertainty_ns)}});
    if (rank.openmp_unobserved && *ledger->unobserved_reason)
        wp_write_note(writer, ledger->unobserved_reason);
}

static double waiting_watts(const wp_meter *meter, size_t thread, int64_t useful_ns)
{
    int64_t waiting_ns = meter ? meter->elapsed_ns - useful_ns : 0;
    return waiting_ns > 0
               ? wp_meter_result(meter, thread).waiting_j / wp_seconds((double)waiting_ns)
               : 0;
}

/* Returns how many there are. */
static size_t write_threads(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                            const wp_ledger_energy *energy, int64_t latest_ns)
{
    size_t count = 0;
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next), count++) {
        int64_t useful_ns = wp_stopwatch_read(&thread->useful, latest_ns);
        size_t metered = count < energy->count ? energy->threads[count] : SIZE_MAX;
        wp_write_thread(writer, useful_ns, energy->meter, metered);
        wp_overhead_add_thread(&totals->overhead, segment, thread);
        wp_node_sites_add(&totals->sites, segment, thread,
                          waiting_watts(energy->meter, metered, useful_ns));
    }
    return count;
}

static void add_tally(const wp_tally *tally, wp_call_record *call, wp_sizes_record *sizes)
{
    for (int bin = 0; bin < WP_SIZE_BINS; bin++) {
        int64_t calls = (int64_t)WP_PEEK(tally->bins[bin].calls);
        int64_t bytes = (int64_t)WP_PEEK(tally->bins[bin].bytes);
        int64_t time_ns = WP_PEEK(tally->bins[bin].time_ns);
        call->calls += calls;
        call->bytes += bytes;
        call->time_ns += time_ns;
        sizes[bin].calls += calls;
        sizes[bin].bytes += bytes;
        sizes[bin].time_ns += time_ns;
    }
}

static void write_calls(wp_writer *writer, wp_segment *segment, wp_node_totals *totals)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    wp_call_record calls[WP_CALL_COUNT] = {0};
    for (const wp_thread *thread = wp_follow(segment, &ledger->first_thread); thread;
         thread = wp_follow(segment, &thread->next))
        for (const wp_tally *tally = wp_segment_at(segment, atomic_load(&thread->first_tally));
             tally; tally = wp_segment_at(segment, tally->next))
            add_tally(tally, &calls[tally->call], totals->sizes[tally->call]);

    for (int call = 0; call < WP_CALL_COUNT; call++) {
        if (!calls[call].calls)
            continue;
        totals->overhead.effort +=
            calls[call].calls * WP_EFFORT_CALL * (1 + wp_source_needs.events);
        calls[call].name = wp_calls[call].name;
        wp_write(writer, &(wp_record){WP_RECORD_CALL, .call = calls[call]});
        totals->unmodelled[call] |=
            (wp_calls[call].traits & WP_TRAIT_UNMODELLED) || atomic_load(&ledger->unmodelled[call]);
    }
}

void wp_write_ledger(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                     const wp_ledger_energy *energy)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    int64_t latest_ns = wp_ledger_latest_ns(ledger);
    wp_chains chains = wp_ledger_chains(segment, latest_ns, true);
    wp_chain_merge(&totals->longest, &chains.across_ranks);
    write_rank(writer, ledger, &chains, latest_ns);
    size_t thread_count = write_threads(writer, segment, totals, energy, latest_ns);
    wp_write_regions(writer, segment, thread_count, energy);
    write_calls(writer, segment, totals);
    wp_node_functions_add(&totals->functions, segment, energy);
    for (const wp_traffic *traffic = wp_segment_at(segment, atomic_load(&ledger->first_traffic));
         traffic; traffic = wp_segment_at(segment, traffic->next))
        wp_write(writer,
                 &(wp_record){WP_RECORD_TRAFFIC,
                              .traffic = {traffic->peer, (int64_t)WP_PEEK(traffic->messages),
                                          (int64_t)WP_PEEK(traffic->bytes)}});
    totals->overflowed |= atomic_load(&ledger->overflowed);
}

static void write_holders(wp_writer *writer, const wp_chain *chain)
{
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        uint64_t word = chain->holders.words[i];
        if (wp_holder_rank(word) >= 0 && wp_holder_ns(word) > 0)
            wp_write(writer, &(wp_record){WP_RECORD_HOLDER,
                                          .holder = {chain->useful_ns, wp_holder_rank(word),
                                                     wp_holder_ns(word)}});
    }
}

static void write_overhead(wp_writer *writer, wp_node_totals *totals)
{
    wp_overhead *overhead = &totals->overhead;
    size_t cursor = 0;
    for (const wp_function_record *function;
         (function = wp_map_next(&totals->functions.by_place, &cursor));)
        overhead->effort += function->calls * WP_EFFORT_CALL * (1 + wp_this_job.settings.trace);
    wp_write(writer,
             &(wp_record){WP_RECORD_OVERHEAD, .overhead = {wp_overhead_foreground_ns(overhead),
                                                           overhead->background_ns}});
}

void wp_write_node_totals(wp_writer *writer, wp_node_totals *totals)
{
    write_overhead(writer, totals);
    wp_write_sites(writer, &totals->sites);
    wp_write_functions(writer, &totals->functions);
    write_holders(writer, &totals->longest);
    for (int call = 0; call < WP_CALL_COUNT; call++) {
        for (int bin = 0; bin < WP_SIZE_BINS; bin++) {
            wp_sizes_record sizes = totals->sizes[call][bin];
            sizes.name = wp_calls[call].name;
            sizes.least_bytes = bin ? INT64_C(1) << (bin - 1) : 0;
            if (sizes.calls)
                wp_write(writer, &(wp_record){WP_RECORD_SIZES, .sizes = sizes});
        }
        if (totals->unmodelled[call])
            wp_write(writer,
                     &(wp_record){WP_RECORD_UNMODELLED, .unmodelled = {wp_calls[call].name}});
    }
    if (totals->overflowed)
        wp_write_note(writer, "A rank had too many threads or peers to record them all, so the "
                              "counts are too low.");
}
