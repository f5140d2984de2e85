/* Writes mpitrace's files and tracebacks, if the job uses MPI and its settings ask for any. */
#include "job/source.h"
#include "code/backtrace.h"
#include "compat/mpitrace/files.h"
#include "compat/mpitrace/pattern.h"
#include "compat/mpitrace/profile.h"
#include "compat/mpitrace/traceback.h"
#include "compat/mpitrace/trc.h"
#include "ledger/recorder.h"

#include <pthread.h>

static struct {
    const wp_job *job;
    bool threaded, has_pattern;
    pthread_mutex_t lock;
    wp_mpitrace_plan plan;
} tool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void)
{
    if (tool.threaded)
        pthread_mutex_lock(&tool.lock);
}

static void unlock(void)
{
    if (tool.threaded)
        pthread_mutex_unlock(&tool.lock);
}

static int64_t clock_ns(void)
{
    return wp_clock_now_ns(&wp_recorder.clock);
}

static void open_unwinder(bool traces)
{
    wp_error error;
    if (wp_mpitrace.by_call_site || wp_mpitrace.by_call_stack || wp_mpitrace.traceback_abort ||
        wp_mpitrace.traceback_errors)
        wp_naming_open(&error);
    if ((traces || wp_mpitrace.by_call_stack || wp_mpitrace.traceback_abort ||
         wp_mpitrace.traceback_errors || wp_mpitrace.traceback_level > 1) &&
        !wp_backtrace_open(&error) && tool.job->world.rank == 0)
        wp_warn("call stacks end at the MPI call: %.900s", error.text);
}

static bool start(const wp_job *job, wp_needs *needs)
{
    if (!*job->mpi_library || !wp_mpitrace_wants_anything())
        return false;
    tool.job = job;
    tool.threaded = job->threaded;
    wp_mpitrace_plan_make(&tool.plan, job->world.rank, job->world.size,
                          job->world.rank == 0 ? wp_warn_of_setting : NULL, NULL);
    bool traces = wp_mpitrace_wants_trace();
    open_unwinder(traces);
    wp_mpitrace_files_start(job);
    tool.has_pattern = wp_mpitrace.send_pattern && wp_pattern_start(job);

    if (traces || tool.has_pattern || tool.plan.has_barriers || tool.plan.profile_window.is_set ||
        wp_mpitrace.by_call_site || wp_mpitrace.by_call_stack || wp_mpitrace.by_communicator ||
        wp_mpitrace.traceback_errors)
        needs->events = true;
    else
        needs->count = wp_text_profile_count;
    needs->arrivals |= traces;
    needs->world_roots |= tool.has_pattern;
    needs->fatal_errors |= wp_mpitrace.traceback_errors;
    for (int call = 0; call < WP_CALL_COUNT; call++)
        needs->barrier_before[call] |= tool.plan.barrier_before[call];

    /* The ranks leave this together, which gives them a common time 0. */
    job->world.ops->maximum(&job->world, &(int64_t){0}, 1);
    int64_t origin_ns = clock_ns();
    wp_text_profile_start(job, &tool.plan, origin_ns);
    wp_trc_start(job, &tool.plan, origin_ns);
    return true;
}

static void event(const wp_event *call)
{
    int routine = wp_routine_of[call->call];
    lock();
    if (WP_UNLIKELY(call->error) && wp_mpitrace.traceback_errors)
        wp_traceback_returned_error(tool.job->world.rank, call);
    if (routine != WP_NONE) {
        if (wp_text_profile_add(routine, call) && tool.has_pattern)
            wp_pattern_add(routine, call);
        if (wp_trc_is_on)
            wp_trc_add(routine, call);
    }
    unlock();
}

static void persistent_send(const wp_event_peer *to, uint64_t comm)
{
    (void)comm;
    lock();
    if (tool.has_pattern && wp_text_profile_counts())
        wp_pattern_add_message(to);
    unlock();
}

static void control(int level)
{
    lock();
    wp_text_profile_control(level, clock_ns());
    wp_trc_control(level);
    if (wp_trc_is_on)
        wp_source_needs.events = true;
    unlock();
}

static void trace_back(const char *cause)
{
    lock();
    wp_traceback_print(tool.job->world.rank, cause);
    unlock();
}

static void aborting(int code)
{
    char cause[48];
    snprintf(cause, sizeof cause, "MPI_Abort was called with code %d", code);
    if (wp_mpitrace.traceback_abort)
        trace_back(cause);
}

static void stop(void)
{
    lock();
    wp_text_profile_stop(clock_ns());
    unlock();
}

static void finish(const wp_job *job, const wp_writer *node_file)
{
    (void)node_file;
    bool has_profile = wp_text_profile_finish(&job->world);
    if (tool.has_pattern)
        wp_pattern_finish(job, has_profile);
    wp_trc_finish(&job->world);
    wp_mpitrace_files_finish();
}

const wp_source wp_mpitrace_source = {.settings = &wp_mpitrace_setting_group,
                                      .start = start,
                                      .event = event,
                                      .persistent_send = persistent_send,
                                      .control = control,
                                      .abort = aborting,
                                      .fatal_error = trace_back,
                                      .stop = stop,
                                      .finish = finish};
