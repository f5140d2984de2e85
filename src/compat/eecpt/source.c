#include "compat/eecpt/source.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/scoped.h"
#include "compat/eecpt/gather.h"
#include "compat/eecpt/output.h"
#include "compat/eecpt/report.h"
#include "job/lifecycle.h"
#include "job/solo.h"
#include "launch/launcher.h"
#include "ledger/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* This process's own, and from the start of the job on rank 0's. */
static wp_eecpt_options options;

static void load_options(void)
{
    wp_eecpt_load(&options, wp_launch_speaks());
}

static void load_options_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_options);
}

void wp_eecpt_configure(wp_settings *settings)
{
    load_options_once();
    settings->stopped |= options.stopped;
    settings->measure &= WP_MEASURE_MPI | WP_MEASURE_ENERGY;
    settings->measure = options.enable ? settings->measure | WP_MEASURE_EFFICIENCY : 0;
}

static bool start(const wp_job *job, wp_needs *needs)
{
    (void)needs;
    load_options_once();
    job->world.ops->broadcast(&job->world, &options, sizeof options);
    return true;
}

static void control(int level)
{
    if (level == 0 && options.dump_on_stop)
        wp_job_end(WP_END_EARLY);
    if (level == 1 && options.barrier) {
        /* The wait is not the program's. The marker itself starts the clock again. */
        wp_recorder_measure(false);
        wp_this_job.world.ops->barrier(&wp_this_job.world);
    }
}

/* This marker may come on a thread that must not call MPI, so it ends only a job without MPI. */
void wp_eecpt_after_openmp_end(void)
{
    if (options.dump_on_stop)
        wp_solo_finish();
}

typedef struct {
    const wp_job *job;
    char report_path[PATH_MAX]; /* empty if this process wrote no report */
} outcome;

static void print_log(FILE *stream, const void *context)
{
    const outcome *end = context;
    fprintf(stream, "EE-CPT (wattpath " WP_VERSION "): rank %d of %d, process %d on %s\n",
            end->job->world.rank, end->job->world.size, getpid(), end->job->node_name);
    fprintf(stream, "Measured %.6f s, from %s\n", wp_seconds((double)wp_now_ns()),
            end->job->settings.stopped ? "the first start marker" : "the start");
    if (!wp_eecpt_is_stream(end->report_path))
        fprintf(stream, "Opened file %s for output\n", end->report_path);
}

/* Each process has a file of its own, but on a stream one speaks for all. */
static void write_log(const outcome *end)
{
    bool first = end->job->world.rank == 0;
    char path[PATH_MAX];
    if (wp_eecpt_is_stream(options.log_path)) {
        if (first)
            wp_eecpt_print(options.log_path, print_log, end);
    } else if (!(wp_path(path, "%s.%d", options.log_path, getpid()) &&
                 wp_eecpt_print(path, print_log, end)) &&
               first) {
        wp_warn("cannot write the log to %.900s: %s", path, strerror(errno));
    }
}

static void print_peak_memory(FILE *stream, const void *kilobytes)
{
    fprintf(stream, "MAX RSS[KBytes] during execution: %" PRId64 "\n", *(const int64_t *)kilobytes);
}

static void tell_peak_memory(const wp_group *world)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    int64_t kilobytes = usage.ru_maxrss;
    world->ops->maximum(world, &kilobytes, 1);
    if (world->rank == 0)
        wp_eecpt_print("stdout", print_peak_memory, &kilobytes);
}

/* Collective over the first ranks of the nodes. */
static void write_report(const wp_job *job, const wp_writer *node_file, char path[PATH_MAX])
{
    wp_record run = {WP_RECORD_RUN, .run = {.command = "",
                                            .mpi_library = job->mpi_library,
                                            .ranks = job->world.size,
                                            .nodes = job->node_count,
                                            .measure = job->settings.measure,
                                            .finished = true}};
    wp_summary summary = {0};
    wp_error error;
    bool whole = wp_summary_add(&summary, &run, &error);
    whole &= wp_eecpt_gather(&job->leaders, node_file, &summary, &error);
    wp_eecpt_report report = {&summary, &options, job->mpi_unobserved,
                              wp_launch_from_environment().rank};
    if (job->world.rank == 0 && whole && wp_summary_finish(&summary, &error))
        wp_eecpt_save_report(&report, path);
    else if (job->world.rank == 0)
        wp_warn("there is no report: %s", error.text);
    wp_summary_release(&summary);
}

static void finish(const wp_job *job, const wp_writer *node_file)
{
    WP_PLAIN_LOCALE;
    outcome end = {job};
    if (job->node.rank == 0)
        write_report(job, node_file, end.report_path);
    if (options.verbose)
        write_log(&end);
    if (options.print_max_rss)
        tell_peak_memory(&job->world);
}

static void abandon(const wp_job *job)
{
    if (job->world.rank == 0 && *job->mpi_library)
        wp_warn("there is no report, as the job did not reach MPI_Finalize; 'wattpath run' keeps "
                "the figures of such a job");
}

const wp_source wp_eecpt_source = {
    .start = start, .control = control, .finish = finish, .abandon = abandon};
