/* The sampled stacks of a job: each rank has its own sampler, and a node's first rank saves all. */
#include "job/source.h"

#include "ledger/recorder.h"
#include "os/rank_segments.h"
#include "sampling/stack_records.h"
#include "sources/stacks/sampler.h"

#define PART_NAME "stacks"

typedef struct {
    wp_segment_name name;
    _Atomic bool is_set;
} link_to_samples;

typedef struct {
    wp_segment *segment; /* once attached */
    bool is_out_of_reach;
} rank_state;

typedef struct {
    wp_node_stacks stacks;
    int64_t deadline_ns; /* for the collectors */
} node_save;

static void prepare(void)
{
    wp_settings local;
    wp_job_load_local_settings(&local);
    if (local.measure & WP_MEASURE_STACKS)
        wp_sampler_prepare(wp_this_job.has_seen_mpi_start);
}

static void start_sampler(void)
{
    if (!(wp_this_job.settings.measure & WP_MEASURE_STACKS)) {
        wp_sampler_end();
        return;
    }
    wp_error error;
    const wp_segment *segment =
        wp_sampler_start(&wp_this_job.settings, wp_recorder.segment, &error);
    link_to_samples *link =
        segment ? wp_ledger_add_part(wp_recorder.segment, PART_NAME, sizeof *link) : NULL;
    if (!segment)
        wp_job_note_copy(error.text);
    if (link) {
        link->name = segment->name;
        atomic_store(&link->is_set, true);
    }
}

static void end(bool is_finished)
{
    (void)is_finished;
    wp_sampler_end();
}

/* It comes before the clock starts, so the samples outlast a rank that dies. */
static void watch_rank(const wp_rank_view *view)
{
    rank_state *rank = view->state;
    const link_to_samples *link =
        rank->segment || rank->is_out_of_reach ? NULL : wp_ledger_part(view->ledger, PART_NAME);
    if (!link || !atomic_load(&link->is_set))
        return;
    rank->segment = wp_rank_segment_attach(link->name);
    if (rank->segment && !wp_segments_fit(rank->segment->size * (size_t)wp_this_job.node.size)) {
        wp_rank_segment_detach(rank->segment);
        rank->segment = NULL;
    }
    rank->is_out_of_reach = !rank->segment;
}

static double useful_joules(const wp_rank_energy *energy,
                            wp_thread_energy kind(const wp_meter *, size_t))
{
    double joules = 0;
    for (size_t i = 0; energy->meter && i < energy->count; i++)
        joules += kind(energy->meter, energy->threads[i]).useful_j;
    return joules;
}

static int64_t useful_ns(wp_segment *ledger)
{
    int64_t now_ns = wp_ledger_latest_ns(wp_ledger_in(ledger)), sum_ns = 0;
    WP_EACH_THREAD (thread, ledger)
        sum_ns += wp_thread_useful_ns(thread, now_ns);
    return WP_MAX(sum_ns, 0);
}

static void sample_rank(const wp_rank_view *view)
{
    wp_session *session = wp_session_in(((const rank_state *)view->state)->segment);
    const wp_meter *meter = view->energy.meter;
    if (!session || meter->sensed_j <= 0)
        return;
    int64_t sum_ns = 0;
    for (size_t i = 0; i < view->energy.count; i++)
        sum_ns += meter->threads.items[view->energy.threads[i]].activity.useful_ns;
    wp_session_add_energy(session, sum_ns, useful_joules(&view->energy, wp_meter_sensed));
}

static void save_rank(const wp_rank_view *view, wp_save *save)
{
    const rank_state *rank = view->state;
    node_save *node = save->state;
    wp_session *session = wp_session_in(rank->segment);
    if (rank->is_out_of_reach)
        wp_write_rank_note(save->file, "The samples of stacks were out of reach of the node's "
                                       "first rank, as under ulimit -v.");
    if (!session)
        return;
    if (!node->deadline_ns)
        node->deadline_ns = wp_monotonic_ns() + WP_COLLECTOR_PATIENCE_NS;
    if (save->is_last && atomic_load(&session->stage) == WP_SESSION_ENDED)
        wp_await_stage(&session->collector_stage, WP_HELPER_DONE, node->deadline_ns);
    /* The ticks are most of a file, so the checkpoints of the schedule do without them. */
    bool has_path = save->may_be_last && wp_this_job.settings.measure & WP_MEASURE_EFFICIENCY;
    wp_node_stacks_add(
        &node->stacks, save->file,
        &(wp_sampled_rank){rank->segment, has_path ? view->ledger : NULL, useful_ns(view->ledger),
                           useful_joules(&view->energy, wp_meter_result), view->energy.meter});
    save->overhead->effort += WP_EFFORT_SAMPLE * (int64_t)WP_PEEK(session->samples);
    save->overhead->background_ns +=
        WP_PEEK(session->collector_cpu_ns) + WP_PEEK(session->pump_cpu_ns);
}

static void save_node(wp_save *save)
{
    wp_node_stacks_write(&((node_save *)save->state)->stacks, save->file);
}

static void release_rank(void *state)
{
    wp_rank_segment_detach(((rank_state *)state)->segment);
}

const wp_source wp_stacks_source = {.prepare = prepare,
                                    .open = start_sampler,
                                    .discard = wp_sampler_end,
                                    .end = end,
                                    .rank_state_size = sizeof(rank_state),
                                    .save_state_size = sizeof(node_save),
                                    .watch_rank = watch_rank,
                                    .sample_rank = sample_rank,
                                    .save_rank = save_rank,
                                    .save_node = save_node,
                                    .release_rank = release_rank};
