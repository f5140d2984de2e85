/* Records wattpath's own trace, if the settings ask for one. */
#include "job/source.h"
#include "base/text.h"
#include "sources/trace/constructs.h"
#include "sources/trace/delivery.h"
#include "sources/trace/early_end.h"
#include "sources/trace/events.h"
#include "sources/trace/open_records.h"
#include "sources/trace/power.h"
#include "sources/trace/rank.h"
#include "sources/trace/stretches.h"
#include "sources/trace/tracer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What a trace that has filled the disk gives back, besides the size of the node's results. */
enum { SPARE_BYTES = 64 << 10 };

/* What a node's first rank tells the others. */
typedef struct {
    wp_clock clock;
    int failure;
    bool uses_scratch; /* the node does not see the results directory */
    char path[PATH_MAX];
} node_plan;

static struct {
    node_plan plan;
    wp_trace_file file;
    wp_trace_header header;
    wp_clock_sync sync;
    bool power_paused, is_discarded;
} trace;

static void marker(bool on, int64_t clock_ns)
{
    wp_trace_marker(on, clock_ns);
    if (!on)
        wp_trace_open_stretch();
}

static const wp_trace_hooks hooks = {
    .marker = marker,
    .region = wp_trace_region,
    .useful_tick = wp_trace_stretch,
    .wait_begin = wp_trace_wait_begin,
    .wait_end = wp_trace_wait_end,
    .fork = wp_trace_fork,
    .team_begin = wp_trace_team_begin,
    .join = wp_trace_join,
    .task_leave = wp_trace_task_leave,
    .task_enter = wp_trace_task_enter,
};

static bool choose_path(const wp_job *job, node_plan *plan)
{
    plan->uses_scratch = job->node_index != 0 && !wp_directory_is_visible(&job->directory);
    if (!plan->uses_scratch)
        return wp_trace_path(plan->path, job->directory.path, job->node_index);
    const char *scratch = getenv("TMPDIR");
    return wp_path(plan->path, "%s/wattpath-%" PRIx64 "-%" PRId64 ".trace",
                   scratch && *scratch ? scratch : P_tmpdir, job->directory.run_id,
                   job->node_index);
}

/* The clock of a job without MPI runs before its trace starts. */
static bool has_begun(void)
{
    return atomic_load(&wp_recorder.recording);
}

static void mark_earlier_time(void)
{
    if (!wp_time_counts() || WP_PEEK(wp_recorder.ledger->stopped_ns))
        wp_trace_marker(false, wp_recorder_began_ns());
    if (wp_time_counts())
        wp_trace_marker(true, wp_clock_ns_of(0));
}

static void plan_node(const wp_job *job, node_plan *plan)
{
    *plan = (node_plan){wp_recorder.clock};
    wp_clock_sync_start(&trace.sync, &job->leaders, &plan->clock);
    if (has_begun())
        trace.sync.clock.first.node_ns = trace.sync.clock.last.node_ns = wp_recorder_began_ns();
    trace.header = (wp_trace_header){
        WP_TRACE_SIGNATURE, WP_TRACE_VERSION,          job->directory.run_id,
        job->node_index,    .clock = trace.sync.clock, .features = WP_TRACE_FOLLOWS_REQUESTS};
    wp_copy_text(trace.header.node_name, sizeof trace.header.node_name, job->node_name);
    if (!choose_path(job, plan) || !wp_trace_file_create(&trace.file, plan->path, &trace.header))
        plan->failure = errno;
}

static bool start(const wp_job *job, wp_needs *needs)
{
    if (!job->settings.trace)
        return false;
    const wp_group *node = &job->node;
    node_plan *plan = &trace.plan;
    trace.file.descriptor = -1;
    trace.is_discarded = false;
    if (atomic_load(&wp_recorder.ledger->finished))
        wp_job_note("The trace is empty: this process was one of several that could have started "
                    "MPI, and never did.");
    trace.power_paused = job->settings.stopped;
    if (node->rank == 0)
        plan_node(job, plan);
    /* It sleeps, which leaves the cores to the ping-pongs. */
    node->ops->barrier(node);
    node->ops->broadcast(node, plan, sizeof *plan);
    int failure = plan->failure;
    if (!failure && node->rank != 0 && !wp_trace_file_open(&trace.file, plan->path))
        failure = errno;
    /* Once all have it open, a scratch file needs no name, and no kill can leave it behind. */
    if (plan->uses_scratch && !plan->failure) {
        node->ops->barrier(node);
        if (node->rank == 0)
            unlink(plan->path);
    }
    wp_trace_termination_start(node);
    wp_trace_streams_start(&trace.file, failure, job->world.rank,
                           wp_clock_map_between(&wp_recorder.clock, &plan->clock));
    wp_tracers_start();
    if (has_begun())
        mark_earlier_time();
    atomic_store(&wp_recorder.trace, &hooks);
    needs->events = needs->arrivals = needs->requests = true;
    return true;
}

static bool is_paused(void)
{
    return !wp_stopwatch_runs(&wp_recorder.ledger->measured);
}

static void event(const wp_event *call)
{
    /* Another thread's marker may have stopped the time during the call. */
    wp_trace_call(call, is_paused() && call->begin_ns >= wp_trace_last_marker_ns());
}

static void sample_node(const wp_meter *meter, int64_t now_ns)
{
    /* The first and the last sample fall outside the measurement, where no marker tells. */
    bool paused = is_paused();
    if (atomic_load(&wp_recorder.recording))
        trace.power_paused = paused;
    wp_trace_power_sample(meter, now_ns, trace.power_paused);
}

static wp_trace_loss stop(wp_trace_finder *find)
{
    atomic_store(&wp_recorder.trace, NULL);
    wp_trace_streams_save(find);
    wp_trace_power_release();
    return wp_trace_streams_stop();
}

/* Leaves the node's total with its first rank, which so knows that all have written. */
static void sum_losses(const wp_group *node, wp_trace_loss *loss)
{
    if (node->rank != 0)
        node->ops->send(node, loss, sizeof *loss, 0);
    for (int rank = 1; node->rank == 0 && rank < node->size; rank++) {
        wp_trace_loss other;
        node->ops->receive(node, &other, sizeof other, rank);
        loss->records += other.records;
        loss->cause = loss->cause ? loss->cause : other.cause;
    }
}

static void note_failure(wp_trace_loss *loss, int cause)
{
    loss->cause = loss->cause ? loss->cause : cause;
}

static void seal(wp_trace_loss *loss, const wp_writer *node_file)
{
    trace.header.clock = trace.sync.clock;
    trace.header.finished = true;
    trace.header.lost_records = loss->records;
    if (loss->cause)
        wp_copy_text(trace.header.failure, sizeof trace.header.failure, strerror((int)loss->cause));
    /* The results matter more than the end of a trace that is cut short anyway. */
    bool disk_is_full = loss->cause == ENOSPC || loss->cause == EDQUOT;
    if (!wp_trace_file_seal(&trace.file, &trace.header,
                            disk_is_full ? SPARE_BYTES + node_file->size : 0))
        note_failure(loss, errno);
}

static void warn(const wp_job *job, const wp_trace_loss *loss)
{
    wp_warn("the trace is incomplete: %s could not write to %s: %s", job->node_name,
            trace.plan.path, strerror((int)loss->cause));
}

static void finish_node(const wp_job *job, wp_trace_loss *loss, const wp_writer *node_file)
{
    const wp_group *leaders = &job->leaders;
    wp_clock_sync_finish(&trace.sync, leaders, &trace.plan.clock);
    bool exists = !trace.plan.failure;
    if (exists)
        seal(loss, node_file);
    note_failure(loss,
                 wp_trace_deliver(job, exists && trace.plan.uses_scratch ? &trace.file : NULL));
    if (!wp_trace_file_close(&trace.file))
        note_failure(loss, errno);
    if (wp_group_first(leaders, loss->cause) == leaders->rank)
        warn(job, loss);
}

static void finish(const wp_job *job, const wp_writer *node_file)
{
    wp_trace_loss loss = stop(wp_trace_find_wait);
    if (job->node.rank != 0 && !wp_trace_file_close(&trace.file))
        note_failure(&loss, errno);
    sum_losses(&job->node, &loss);
    if (job->node.rank == 0)
        finish_node(job, &loss, node_file);
    /* Ranks that spin in MPI_Finalize would take the cores from the ping-pongs. */
    job->node.ops->barrier(&job->node);
}

static void discard(void)
{
    trace.is_discarded = true;
}

/* The header stays that of an unfinished trace, since other ranks may still be writing. */
static void abandon(const wp_job *job)
{
    wp_trace_loss loss = stop(wp_trace_find_call_or_wait);
    if (trace.is_discarded && !trace.plan.failure) {
        wp_trace_file_close(&trace.file);
        unlink(trace.plan.path);
    } else if (loss.cause && job->world.rank == 0) {
        warn(job, &loss);
    }
}

const wp_source wp_trace_source = {
    .discard = discard,
    .start = start,
    .event = event,
    .request = wp_trace_request,
    .arrived = wp_trace_arrived,
    .communicator = wp_trace_members,
    .sample_node = sample_node,
    .terminated = wp_trace_save_at_termination,
    .finish = finish,
    .abandon = abandon,
};
