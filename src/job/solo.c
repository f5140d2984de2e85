#include "job/solo.h"

#include "base/scoped.h"
#include "job/lifecycle.h"
#include "job/source.h"
#include "launch/launcher.h"
#include "os/process.h"
#include "os/signals.h"
#include "os/stack.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool (*wp_solo_has_used_mpi)(void);
void (*wp_solo_before_saving)(void);

static struct {
    /* Recursive, since a source or a plugin that starts under it may itself use OpenMP. */
    pthread_mutex_t lock;
    pid_t process; /* the one that loaded this library; a forked child has no job of its own */
    bool probably_all, is_kept;
    _Atomic int64_t loaded_ns, started_ns;
    _Atomic bool is_exiting;
} solo = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static __attribute__((constructor(101))) void remember_process(void)
{
    if (solo.process)
        return;
    solo.process = getpid();
    solo.loaded_ns = wp_monotonic_ns();
}

typedef struct {
    void (*step)(bool);
    bool argument;
} turn;

static void take_turn(void *context)
{
    const turn *next = context;
    next->step(next->argument);
}

static void in_turn(void (*step)(bool), bool argument)
{
    /* Another library's constructor may get here before ours has run. */
    remember_process();
    if (solo.process != getpid())
        return;
    WP_KEEP_ERRNO;
    WP_HOLD(&solo.lock);
    wp_job_stage stage = wp_job_present_stage();
    if (stage == WP_JOB_NONE || stage == WP_JOB_TENTATIVE || stage == WP_JOB_ALONE)
        wp_run_with_stack(take_turn, &(turn){step, argument});
}

static void *stay(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/*
 * After the main thread's pthread_exit, the last thread to end calls exit. One that started and
 * ended during that would call it again, and cut the exit handlers short. So one thread stays.
 */
static void outlast_new_threads(void)
{
    pthread_t thread;
    if (solo.is_exiting && gettid() != getpid())
        wp_start_quiet_thread(&thread, stay, NULL);
}

static void note_late_start(void)
{
    static char text[160];
    int64_t late_ms = (solo.started_ns - solo.loaded_ns) / WP_NS_PER_MS;
    if (late_ms < WP_MAX(200, (wp_monotonic_ns() - solo.started_ns) / WP_NS_PER_MS / 100))
        return;
    snprintf(
        text, sizeof text,
        "The first %lld ms of the process were not profiled: until then it had used no OpenMP, "
        "region or instrumented function.",
        (long long)late_ms);
    wp_job_note(text);
}

static bool is_worth_saving(void)
{
    for (const wp_source *const *source = wp_this_job.product->sources; *source; source++)
        solo.is_kept = solo.is_kept || ((*source)->is_worth_saving && (*source)->is_worth_saving());
    return solo.is_kept;
}

static void end(bool may_save)
{
    if (!may_save || wp_job_present_stage() == WP_JOB_NONE || !is_worth_saving()) {
        wp_job_end(WP_END_DISCARD);
        return;
    }
    wp_job_stop_clock();
    if (wp_solo_before_saving)
        wp_solo_before_saving();
    wp_this_job.mpi_unobserved =
        wp_job_bypass() || (wp_solo_has_used_mpi && wp_solo_has_used_mpi());
    if (wp_this_job.mpi_unobserved && !wp_job_bypass())
        wp_job_note("MPI was not observed. These figures are those of one rank, and its time in "
                    "MPI counts as useful. Load the library with LD_PRELOAD to measure MPI.");
    note_late_start();
    outlast_new_threads();
    wp_job_confirm();
    wp_job_end(WP_END_FINISH);
}

void wp_solo_exit(void)
{
    if (solo.started_ns && !atomic_exchange(&solo.is_exiting, true) && !wp_is_in_signal_handler())
        in_turn(end, true);
}

/* An exit handler from before main runs just after this, where the stack cannot be unwound. */
static __attribute__((destructor)) void exit_with_library(void)
{
    wp_solo_exit();
}

static void start(bool probably_all)
{
    if (wp_job_present_stage() != WP_JOB_NONE)
        return;
    solo.probably_all = probably_all;
    solo.started_ns = wp_monotonic_ns();
    /* This handler runs before the OpenMP runtime ends its threads. */
    if (atexit(wp_solo_exit) == 0)
        wp_job_start_tentatively();
}

static void keep(bool unused)
{
    (void)unused;
    solo.is_kept = wp_job_present_stage() != WP_JOB_NONE;
    /* A trace cannot wait for the exit. But the many ranks of a job should not each claim a
     * directory. */
    if (solo.probably_all || (wp_this_job.settings.trace && !wp_launch_is_one_of_several()))
        wp_job_confirm();
}

void wp_solo_start(bool probably_all)
{
    in_turn(start, probably_all);
}

void wp_solo_keep(void)
{
    in_turn(keep, true);
}

void wp_solo_finish(void)
{
    wp_solo_keep();
    in_turn(end, true);
}

void wp_solo_give_way(void)
{
    in_turn(end, false);
}
