/* Saves what the wrappers have counted: calls, their sizes, and the traffic between ranks. */
#include "job/source.h"

typedef struct {
    wp_sizes_record sizes[WP_CALL_COUNT][WP_SIZE_BINS];
    bool unmodelled[WP_CALL_COUNT];
} node_totals;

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

/* After the thread's tallies, so that a call which ends meanwhile is not counted twice. */
static void add_open_call(wp_segment *segment, const wp_thread *thread, wp_call_record *calls,
                          node_totals *totals)
{
    wp_stand_view stand;
    wp_stand_read(segment, thread, wp_ledger_latest_ns(wp_ledger_in(segment)), &stand);
    if (stand.is_counted)
        add_tally(&(wp_tally){.bins[0] = {1, 0, stand.counted_ns}}, &calls[stand.kind],
                  totals->sizes[stand.kind]);
}

static void write_calls(wp_save *save, wp_segment *segment)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    node_totals *totals = save->state;
    wp_call_record calls[WP_CALL_COUNT] = {0};
    WP_EACH_THREAD (thread, segment) {
        WP_EACH_LINKED (const wp_tally, tally, segment, thread->first_tally)
            add_tally(tally, &calls[tally->call], totals->sizes[tally->call]);
        add_open_call(segment, thread, calls, totals);
    }

    for (int call = 0; call < WP_CALL_COUNT; call++) {
        if (calls[call].calls <= 0)
            continue;
        save->overhead->effort += calls[call].calls * WP_EFFORT_CALL * (1 + wp_source_needs.events);
        calls[call].name = wp_calls[call].name;
        wp_write(save->file, &(wp_record){WP_RECORD_CALL, .call = calls[call]});
        totals->unmodelled[call] |=
            (wp_calls[call].traits & WP_TRAIT_UNMODELLED) || atomic_load(&ledger->unmodelled[call]);
    }
}

static void note_doubtful_gaps(wp_save *save, wp_segment *segment)
{
    int64_t doubtful_ns = 0, measured_ns = wp_ledger_latest_ns(wp_ledger_in(segment));
    WP_EACH_THREAD (thread, segment)
        doubtful_ns = WP_MAX(doubtful_ns, WP_PEEK(thread->polling.doubtful_ns));
    if (doubtful_ns > measured_ns / 10)
        wp_write_rank_note(save->file, "Over a tenth of the time passed in gaps between polls that "
                                       "count as waiting, but were long enough to hold some work.");
}

static void save_rank(const wp_rank_view *rank, wp_save *save)
{
    wp_segment *segment = rank->ledger;
    const wp_ledger *ledger = wp_ledger_in(segment);
    write_calls(save, segment);
    note_doubtful_gaps(save, segment);
    WP_EACH_LINKED (const wp_traffic, traffic, segment, ledger->first_traffic)
        wp_write(save->file,
                 &(wp_record){WP_RECORD_TRAFFIC,
                              .traffic = {traffic->peer, (int64_t)WP_PEEK(traffic->messages),
                                          (int64_t)WP_PEEK(traffic->bytes)}});
}

static void save_node(wp_save *save)
{
    const node_totals *totals = save->state;
    for (int call = 0; call < WP_CALL_COUNT; call++) {
        for (int bin = 0; bin < WP_SIZE_BINS; bin++) {
            wp_sizes_record sizes = totals->sizes[call][bin];
            sizes.name = wp_calls[call].name;
            sizes.least_bytes = bin ? INT64_C(1) << (bin - 1) : 0;
            /* A checkpoint may see a call leave its size before it has seen the call. */
            sizes.bytes = WP_MAX(sizes.bytes, 0);
            sizes.time_ns = WP_MAX(sizes.time_ns, 0);
            if (sizes.calls > 0)
                wp_write(save->file, &(wp_record){WP_RECORD_SIZES, .sizes = sizes});
        }
        if (totals->unmodelled[call])
            wp_write(save->file,
                     &(wp_record){WP_RECORD_UNMODELLED, .unmodelled = {wp_calls[call].name}});
    }
}

const wp_source wp_mpi_source = {
    .save_state_size = sizeof(node_totals), .save_rank = save_rank, .save_node = save_node};
