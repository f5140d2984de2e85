#include "job/lifecycle.h"

#include "centre/patience.h"
#include "job/checkpoint.h"
#include "job/notes.h"
#include "job/saving.h"
#include "job/setup.h"
#include "job/termination.h"
#include "ledger/recorder.h"
#include "os/limits.h"
#include "os/process.h"
#include "os/signals.h"

#include <stdlib.h>
#include <unistd.h>

/* What moves a job on, besides its endings. */
enum { PREPARE_ALONE = WP_ENDINGS, START_ALONE, CONFIRM, PREPARE_MPI, START_MPI, EVENTS };

/* The stage that an event leads to from each other. None leads back to WP_JOB_NONE. */
static const wp_job_stage transitions[EVENTS][WP_JOB_STAGES] = {
    [PREPARE_ALONE] = {[WP_JOB_NONE] = WP_JOB_STARTING},
    [START_ALONE] = {[WP_JOB_STARTING] = WP_JOB_TENTATIVE},
    [CONFIRM] = {[WP_JOB_TENTATIVE] = WP_JOB_ALONE},
    [PREPARE_MPI] = {[WP_JOB_NONE] = WP_JOB_STARTING, [WP_JOB_OVER] = WP_JOB_STARTING},
    [START_MPI] = {[WP_JOB_STARTING] = WP_JOB_WITH_MPI},
    [WP_END_EARLY] = {[WP_JOB_WITH_MPI] = WP_JOB_SAVED},
    [WP_END_FINISH] = {[WP_JOB_ALONE... WP_JOB_SAVED] = WP_JOB_OVER},
    [WP_END_ABANDON] = {[WP_JOB_TENTATIVE... WP_JOB_SAVED] = WP_JOB_OVER},
    [WP_END_DISCARD] = {[WP_JOB_NONE... WP_JOB_ALONE] = WP_JOB_OVER},
};

/* One word, as a signal handler may change it. */
typedef struct {
    _Alignas(8) pid_t process;
    wp_job_stage stage;
} owned_stage;

static _Atomic owned_stage present;
static wp_setup setup;

static wp_job_stage stage_of(owned_stage word)
{
    return word.process == getpid() ? word.stage : WP_JOB_NONE;
}

wp_job_stage wp_job_present_stage(void)
{
    return stage_of(atomic_load(&present));
}

/* False if the event does not apply. `left`, unless NULL, gets the stage before. */
static bool step(int event, wp_job_stage *left)
{
    owned_stage before = atomic_load(&present), after = {getpid()};
    do
        after.stage = transitions[event][stage_of(before)];
    while (after.stage && !atomic_compare_exchange_weak(&present, &before, after));
    if (left)
        *left = stage_of(before);
    return after.stage;
}

static void write_last_file(wp_writer *file, bool is_abandoned)
{
    wp_writer_begin(file, wp_this_job.directory.run_id);
    wp_node_finish(setup.node, file, is_abandoned);
    wp_writer_finish(file);
}

/* NFS can hide a new directory from a node for a minute, so one that has not seen it looks again.
 */
static bool sees_directory(void)
{
    setup.sees_directory =
        setup.sees_directory || (wp_this_job.product->keeps_results && wp_sees_own_directory());
    return setup.sees_directory;
}

static void close_node(void)
{
    wp_node_close(setup.node);
    setup.node = NULL;
}

static void save_checkpoint(const wp_checkpoint *checkpoint)
{
    if (!sees_directory())
        return;
    wp_writer file;
    wp_writer_begin(&file, wp_this_job.directory.run_id);
    wp_node_write_so_far(setup.node, &file, checkpoint);
    wp_writer_finish(&file);
    /* A launcher gives a dying job about a second, and its node is still alive. */
    wp_save_own_node(&file, !checkpoint->is_urgent && !checkpoint->is_early, checkpoint->number);
    free(file.data);
}

static void start_checkpoints(void)
{
    if (!wp_this_job.product->keeps_results)
        return;
    wp_checkpoints_start(&wp_this_job.node, wp_this_job.settings.checkpoint_ns,
                         setup.node && !wp_limit_on_threads() ? save_checkpoint : NULL);
    wp_termination_watch(true);
}

static void stop_checkpoints(void)
{
    wp_termination_watch(false);
    wp_checkpoints_stop();
}

static void start_clock(int event)
{
    WP_TELL(wp_this_job.product->sources, open, );
    wp_this_job.started_ns = INT64_MAX;
    /* No rank may be ahead of another at time 0: a chain would count time that it never had. */
    int64_t nothing = 0;
    wp_this_job.world.ops->maximum(&wp_this_job.world, &nothing, 1);
    if (setup.node)
        wp_node_start(setup.node);
    if (event == START_MPI)
        start_checkpoints();
    wp_this_job.world.ops->maximum(&wp_this_job.world, &nothing, 1);
    step(event, NULL);
    wp_this_job.started_ns = wp_monotonic_ns();
    wp_recorder_start(!wp_this_job.settings.stopped);
    if (atomic_load(&wp_recorder.recording))
        WP_TELL(wp_this_job.product->sources, begin, );
}

static bool prepare(int event)
{
    if (!step(event, NULL))
        return false;
    wp_log_settle();
    wp_recorder_prepare();
    WP_TELL(wp_this_job.product->sources, prepare, );
    return true;
}

void wp_job_prepare(void)
{
    prepare(PREPARE_MPI);
}

bool wp_job_open(void)
{
    /* A forked child must leave its parent's node alone. */
    setup = (wp_setup){0};
    if (wp_setup_ledger(&setup, true) && wp_setup_directory(&setup))
        return true;
    wp_job_end(WP_END_DISCARD);
    return false;
}

void wp_job_start(void)
{
    wp_sources_start(&wp_this_job);
    start_clock(START_MPI);
}

void wp_job_start_tentatively(void)
{
    if (!prepare(PREPARE_ALONE))
        return;
    wp_this_job.world = wp_this_job.node = wp_this_job.leaders = wp_group_alone;
    if (wp_setup_ledger(&setup, false))
        start_clock(START_ALONE);
    else
        wp_job_end(WP_END_DISCARD);
}

void wp_job_confirm(void)
{
    if (!step(CONFIRM, NULL))
        return;
    wp_warn_of_settings();
    int64_t threads_before = wp_process_thread_count();
    if (!wp_setup_directory(&setup)) {
        wp_job_end(WP_END_DISCARD);
        return;
    }
    wp_recorder_expect_threads(wp_process_thread_count() - threads_before);
    wp_sources_start(&wp_this_job);
    threads_before = wp_process_thread_count();
    start_checkpoints();
    wp_recorder_expect_threads(wp_process_thread_count() - threads_before);
}

static void stop_clock(wp_ending ending)
{
    if (!wp_recorder_stop(ending == WP_END_EARLY))
        return;
    bool is_finished = ending == WP_END_FINISH || ending == WP_END_EARLY;
    wp_job_look_for_bypass();
    WP_TELL(wp_this_job.product->sources, end, is_finished);
    if (is_finished)
        wp_recorder_finish();
}

void wp_job_stop_clock(void)
{
    stop_clock(WP_END_FINISH);
}

/* For a library whose files have no notes. */
static void warn_of_bypass(const wp_group *world)
{
    if (wp_group_first(world, wp_job_bypass()) == world->rank)
        wp_warn("the profile of rank %d may lack calls: %s", world->rank, wp_job_bypass());
}

static void deliver_results(void)
{
    const wp_job *job = &wp_this_job;
    if (job->settle_chains)
        job->settle_chains();
    WP_TELL_SOURCES(chains_known, );
    job->world.ops->barrier(&job->world);
    int64_t elapsed_ns = wp_ledger_latest_ns(wp_recorder.ledger);
    job->world.ops->maximum(&job->world, &elapsed_ns, 1);
    /* A plugin may take long to conclude, and the job's time may run out meanwhile. */
    if (setup.node && *job->settings.metric_plugins)
        wp_checkpoint_now(WP_CHECKPOINT_PATIENCE_NS);
    stop_checkpoints();
    wp_writer file = {0};
    if (setup.node)
        wp_node_stop(setup.node, elapsed_ns);
    WP_TELL_SOURCES(conclude, job, wp_node_meter(setup.node));
    if (setup.node)
        write_last_file(&file, false);
    close_node();
    WP_TELL_SOURCES(finish, job, &file);
    if (!job->product->keeps_results && !(job->settings.measure & WP_MEASURE_EFFICIENCY))
        warn_of_bypass(&job->world);
    if (job->product->keeps_results && job->node.rank == 0 &&
        wp_save_all_nodes(&file, sees_directory(), &setup.run) && setup.chose_directory &&
        !job->settings.quiet)
        wp_warn("to see the results: wattpath report %s", job->directory.path);
    free(file.data);
}

static void finish(wp_job_stage left)
{
    stop_clock(WP_END_FINISH);
    if (left != WP_JOB_ALONE)
        WP_TELL_SOURCES(stop, );
    if (left != WP_JOB_SAVED)
        deliver_results();
}

static void finish_early(wp_job_stage left)
{
    (void)left;
    stop_clock(WP_END_EARLY);
    deliver_results();
    /* No rank goes on while its ledger is being read. */
    wp_this_job.world.ops->barrier(&wp_this_job.world);
}

static void abandon(wp_job_stage left)
{
    if (wp_is_in_signal_handler()) {
        wp_checkpoint_last();
        return;
    }
    stop_clock(WP_END_ABANDON);
    if (left == WP_JOB_SAVED)
        return;
    /* Another rank that is ending too may be waiting for this. */
    wp_checkpoint_last();
    stop_checkpoints();
    wp_writer file = {0};
    bool saves = setup.node && sees_directory();
    if (saves)
        write_last_file(&file, true);
    close_node();
    if (saves)
        wp_save_own_node(&file, false, 0);
    free(file.data);
    WP_TELL_SOURCES(abandon, &wp_this_job);
}

static void discard(wp_job_stage left)
{
    if (left >= WP_JOB_TENTATIVE) {
        wp_recorder_stop(false);
        stop_checkpoints();
    }
    if (left != WP_JOB_NONE) {
        WP_TELL(wp_this_job.product->sources, discard, );
        close_node();
    }
    if (left != WP_JOB_ALONE)
        return;
    WP_TELL_SOURCES(abandon, &wp_this_job);
    if (setup.sees_directory)
        wp_remove_own_results(setup.chose_directory || setup.is_later_job);
    wp_job_withdraw_note(setup.own_note);
    wp_patience_end();
}

void wp_job_end(wp_ending ending)
{
    static void (*const actions[])(wp_job_stage) = {finish, finish_early, abandon, discard};
    wp_job_stage left;
    if (step(ending, &left))
        actions[ending](left);
}

static void abandon_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    wp_job_end(WP_END_ABANDON);
}

/*
 * Registered this early, it runs after the program's exit handlers and after the destructors of all
 * libraries, any of which may still call MPI_Finalize. In a library that the OpenMP runtime has
 * opened, the priority also puts it after the handler that finishes a job without MPI.
 */
static __attribute__((constructor(101))) void watch_exit(void)
{
    on_exit(abandon_at_exit, NULL);
}
