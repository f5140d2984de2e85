/* Hosts Score-P metric plugins in a job, and hands their samples to the results and the trace. */
#include "job/source.h"
#include "format/results/metric_records.h"
#include "job/solo.h"
#include "ledger/recorder.h"
#include "metrics/host.h"
#include "os/signals.h"
#include "sources/trace/metric.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    wp_metric_host host;
    int64_t monotonic_start_ns, clock_start_ns;
    wp_metric_summary *summaries; /* of the node, on its first rank */
    size_t summary_count;
    wp_error note;
    pid_t process;            /* in which they are running */
    _Atomic int64_t delay_ns; /* for which starting and stopping them has held the job up */
} plugins;

static wp_trace_metric *define(const wp_hosted_metric *metric)
{
    static const wp_trace_type types[] = {WP_TRACE_INT64, WP_TRACE_UINT64, WP_TRACE_DOUBLE};
    static const wp_trace_timing timings[] = {WP_TRACE_AT_POINT, WP_TRACE_SINCE_LAST,
                                              WP_TRACE_UNTIL_NEXT};
    const wp_series *series = &metric->series;
    wp_trace_metric *traced = calloc(1, sizeof *traced);
    if (traced)
        traced->info = (wp_trace_metric_info){series->summary.name,
                                              series->summary.unit,
                                              series->summary.plugin,
                                              types[WP_MIN(series->type, WP_VALUE_DOUBLE)],
                                              series->mode == WP_ACCUMULATED_START
                                                  ? WP_TRACE_SINCE_START
                                                  : timings[(series->mode - 1) % 3],
                                              .accumulated = series->mode <= WP_ACCUMULATED_NEXT,
                                              .base = metric->base == WP_BASE_BINARY ? 2 : 10,
                                              .exponent = (int32_t)metric->exponent};
    return traced;
}

static void trace_samples(wp_hosted_metric *metric, const wp_metric_sample *samples, size_t count)
{
    if (!metric->for_listener && !(metric->for_listener = define(metric)))
        return;
    double rate = (double)(wp_clock_now_ns(&wp_recorder.clock) - plugins.clock_start_ns) /
                  (double)WP_MAX(wp_monotonic_ns() - plugins.monotonic_start_ns, 1);
    for (size_t i = 0; i < count; i++) {
        int64_t since_ns =
            (int64_t)WP_MIN(samples[i].ticks, INT64_MAX / 4) - plugins.monotonic_start_ns;
        wp_trace_add_sample(metric->for_listener,
                            plugins.clock_start_ns + (int64_t)(rate * (double)since_ns),
                            (wp_trace_value){.bits = samples[i].bits});
    }
}

/* A plugin may take seconds to start or to stop. Gives whether that had to be left out. */
static bool pause_measuring(void)
{
    bool is_measuring =
        WP_PEEK(wp_recorder.recording) && wp_stopwatch_runs(&wp_recorder.ledger->measured);
    if (is_measuring)
        wp_recorder_measure(false);
    return is_measuring;
}

/* It runs before the plugins' own destructors. MPI_Finalize may yet come after those. */
static void end_at_exit(int status, void *unused)
{
    (void)unused;
    wp_solo_exit();
    if (plugins.process != getpid())
        return;
    if (status != 0 || wp_is_in_signal_handler()) {
        wp_host_forsake(&plugins.host);
        return;
    }
    bool was_measuring = pause_measuring();
    int64_t began_ns = wp_monotonic_ns();
    wp_host_stop(&plugins.host);
    wp_host_end_plugins(&plugins.host);
    plugins.delay_ns += wp_monotonic_ns() - began_ns;
    if (was_measuring)
        wp_recorder_measure(true);
}

static uint64_t hash_of_complaint(size_t position)
{
    const char *text = plugins.host.complaints.items[position].text;
    return wp_hash_bytes(WP_HASH_SEED, text, strlen(text));
}

/* Rank 0 has warned of its own. What only other ranks have found becomes their note. */
static void note_complaints(const wp_group *world)
{
    uint64_t warned[2 * WP_PLUGIN_LIMIT] = {0};
    for (size_t i = 0; i < WP_MIN(plugins.host.complaints.count, WP_COUNT_OF(warned)); i++)
        warned[i] = hash_of_complaint(i);
    world->ops->broadcast(world, warned, sizeof warned);
    for (size_t i = 0; i < plugins.host.complaints.count; i++) {
        uint64_t hash = hash_of_complaint(i);
        if (!memmem(warned, sizeof warned, &hash, sizeof hash))
            wp_job_note_warning(plugins.host.complaints.items[i].text);
    }
}

static bool start(const wp_job *job, wp_needs *needs)
{
    (void)needs;
    if (!*job->settings.metric_plugins && !*job->settings.energy_metric)
        return false;
    if (!*job->mpi_library && !WP_PEEK(wp_recorder.recording)) {
        wp_job_note(
            "The metric plugins did not run, since the program has an MPI and never started it.");
        return false;
    }
    bool has_scorep = dlsym(RTLD_DEFAULT, "SCOREP_InitMeasurement");
    dlerror();
    if (wp_group_first(&job->world, has_scorep) >= 0) {
        wp_job_note("The metric plugins were left to the program's own Score-P.");
        return false;
    }
    plugins.host = (wp_metric_host){
        &job->settings,      job->world.rank,      *job->mpi_library,
        job->node.rank == 0, job->node_count == 1, job->settings.trace ? trace_samples : NULL};
    plugins.monotonic_start_ns = wp_monotonic_ns();
    plugins.clock_start_ns = wp_clock_now_ns(&wp_recorder.clock);
    bool was_measuring = pause_measuring();
    wp_host_start(&plugins.host);
    plugins.process = getpid();
    on_exit(end_at_exit, NULL);
    /* It sleeps, so that the other ranks do not blur a plugin's pattern of load. */
    job->world.ops->barrier(&job->world);
    plugins.delay_ns = wp_monotonic_ns() - plugins.monotonic_start_ns;
    note_complaints(&job->world);
    if (was_measuring)
        wp_recorder_measure(true);
    return true;
}

static void gather_summaries(const wp_group *node)
{
    int64_t most = (int64_t)plugins.host.metrics.count;
    node->ops->maximum(node, &most, 1);
    size_t each = (size_t)most + 1, count = node->rank == 0 ? each * (size_t)node->size : 1;
    wp_metric_summary *own = calloc(each, sizeof *own);
    plugins.summaries = calloc(count, sizeof *own);
    bool failed = wp_group_first(node, !own || !plugins.summaries) >= 0;
    for (size_t i = 0; own && i < plugins.host.metrics.count; i++)
        own[i] = plugins.host.metrics.items[i].series.summary;
    if (!failed) {
        node->ops->gather(node, own, plugins.summaries, each * sizeof *own);
        plugins.summary_count = count;
    }
    free(own);
}

static void conclude(const wp_job *job, wp_meter *meter)
{
    plugins.process = 0;
    int64_t began_ns = wp_monotonic_ns();
    wp_host_stop(&plugins.host);
    for (size_t i = 0; i < plugins.host.remarks.count; i++)
        wp_job_note_copy(plugins.host.remarks.items[i].text);
    job->world.ops->barrier(&job->world);
    plugins.delay_ns += wp_monotonic_ns() - began_ns;
    wp_host_supply(&plugins.host, meter, &plugins.note);
    gather_summaries(&job->node);
}

/* The sensors cannot tell that energy from the rest of the job's start and end, so it stays in. */
static void note_delay(wp_writer *node_file)
{
    int64_t tenths = (plugins.delay_ns + WP_NS_PER_S / 20) / (WP_NS_PER_S / 10);
    if (plugins.host.rank != 0 || tenths < 10)
        return;
    char note[320];
    snprintf(note, sizeof note,
             "The metric plugins took %" PRId64 ".%" PRId64 " s to start and stop, with any "
             "patterns of load that synchronise a meter. That time and its energy are wattpath's "
             "own. They are in the job's total, but not in the profile or the overhead.",
             tenths / 10, tenths % 10);
    wp_write_note(node_file, note);
}

/* The plugins give their samples only when they stop. */
static void save_node(wp_save *save)
{
    wp_writer *node_file = save->file;
    note_delay(node_file);
    if (!save->is_last)
        return;
    for (size_t i = 0; i < plugins.summary_count; i++)
        if (*plugins.summaries[i].name)
            wp_write_metric(node_file, &plugins.summaries[i]);
    if (*plugins.note.text)
        wp_write_note(node_file, plugins.note.text);
}

static void finish(const wp_job *job, const wp_writer *node_file)
{
    (void)job, (void)node_file;
    for (size_t i = 0; i < plugins.host.metrics.count; i++)
        free(plugins.host.metrics.items[i].for_listener);
    wp_host_release(&plugins.host);
    free(plugins.summaries);
    plugins.summary_count = 0;
}

/* The plugins are not asked to end, since that may take long and the job is on its way out. */
static void abandon(const wp_job *job)
{
    (void)job;
    plugins.process = 0;
    wp_host_forsake(&plugins.host);
    wp_periodic_stop(&plugins.host.sampler);
}

const wp_source wp_metric_plugins_source = {.start = start,
                                            .conclude = conclude,
                                            .save_node = save_node,
                                            .finish = finish,
                                            .abandon = abandon};
