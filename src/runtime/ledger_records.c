#include "runtime/ledger_records.h"

#include "results/meter_records.h"

int64_t wp_ledger_latest_ns(const wp_ledger *ledger)
{
    return wp_stopwatch_read(&ledger->measured, wp_clock_now_ns(&ledger->clock));
}

static const wp_thread *thread_at(wp_segment *segment, const _Atomic wp_offset *link)
{
    return wp_segment_at(segment, atomic_load(link));
}

static void write_rank(wp_writer *writer, wp_segment *segment, int64_t latest_ns)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    wp_rank_record rank = {
        .rank = ledger->rank,
        .finished = atomic_load(&ledger->finished),
        .elapsed_ns = latest_ns,
        .missed_clocks = atomic_load(&ledger->missed_clocks),
        .openmp_unobserved = atomic_load(&ledger->openmp_unobserved),
    };
    for (const wp_thread *thread = thread_at(segment, &ledger->first_thread); thread;
         thread = thread_at(segment, &thread->next)) {
        wp_chain chain = wp_thread_chain(thread, latest_ns);
        int64_t useful_ns = wp_stopwatch_read(&thread->useful, latest_ns);
        rank.rank_chain_ns = WP_MAX(rank.rank_chain_ns, useful_ns + WP_PEEK(thread->rank_lead_ns));
        rank.critical_path_ns = WP_MAX(rank.critical_path_ns, chain.useful_ns);
        rank.outside_openmp_ns = WP_MAX(rank.outside_openmp_ns, chain.outside_openmp_ns);
    }
    wp_write(writer, &(wp_record){WP_RECORD_RANK, .rank = rank});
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
    for (const wp_thread *thread = thread_at(segment, &ledger->first_thread); thread;
         thread = thread_at(segment, &thread->next))
        for (const wp_tally *tally = wp_segment_at(segment, atomic_load(&thread->first_tally));
             tally; tally = wp_segment_at(segment, tally->next))
            add_tally(tally, &calls[tally->call], totals->sizes[tally->call]);

    for (int call = 0; call < WP_CALL_COUNT; call++) {
        if (!calls[call].calls)
            continue;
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
    write_rank(writer, segment, latest_ns);
    size_t index = 0;
    for (const wp_thread *thread = thread_at(segment, &ledger->first_thread); thread;
         thread = thread_at(segment, &thread->next), index++)
        wp_write_thread(writer, wp_stopwatch_read(&thread->useful, latest_ns), energy->meter,
                        index < energy->count ? energy->threads[index] : SIZE_MAX);
    write_calls(writer, segment, totals);
    for (const wp_traffic *traffic = wp_segment_at(segment, atomic_load(&ledger->first_traffic));
         traffic; traffic = wp_segment_at(segment, traffic->next))
        wp_write(writer,
                 &(wp_record){WP_RECORD_TRAFFIC,
                              .traffic = {traffic->peer, (int64_t)WP_PEEK(traffic->messages),
                                          (int64_t)WP_PEEK(traffic->bytes)}});
    totals->overflowed |= atomic_load(&ledger->overflowed);
}

void wp_write_node_totals(wp_writer *writer, const wp_node_totals *totals)
{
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
