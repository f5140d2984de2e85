#include "sources/stacks/sampler.h"

#include "base/scoped.h"
#include "base/text.h"
#include "code/own_program.h"
#include "ledger/listener.h"
#include "os/futex.h"
#include "os/limits.h"
#include "sources/stacks/loads.h"
#include "sources/stacks/pump_thread.h"
#include "sources/stacks/threads.h"
#include "sources/stacks/timed_calls.h"
#include "sources/stacks/timer.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

typedef struct {
    wp_segment *segment, *ledger;
    wp_session *session;
} run;

static struct {
    run prepared;
    wp_error failure; /* of the preparation */
    /* Another thread may still be using the one before, so the next goes beside it. */
    run runs[4];
    size_t run_count;
    _Atomic(const run *) present;
    bool watches_forks;
} sampler;

/* NULL also in a forked child that has run no handler of pthread_atfork. */
static const run *own_run(void)
{
    const run *now = atomic_load(&sampler.present);
    return now && now->session->pid == getpid() ? now : NULL;
}

static void thread_starts(void)
{
    const run *now = own_run();
    if (now)
        wp_sampled_thread_join(now->segment, now->session);
}

static void count_thread(const run *now, wp_offset slot)
{
    wp_sampled_thread *thread = wp_sampled_thread_join(now->segment, now->session);
    if (!thread) {
        atomic_store(&now->session->is_partial, true);
        return;
    }
    wp_ticks_catch_up();
    atomic_store(&thread->is_first,
                 !now->ledger || slot == WP_PEEK(wp_ledger_in(now->ledger)->first_thread));
    atomic_store(&thread->slot, slot);
    atomic_store(&thread->counts, true);
    wp_this_sampled.times_calls = true;
}

static void takes_slot(wp_thread *slot)
{
    const run *now = atomic_load(&sampler.present);
    uintptr_t offset = now ? (uintptr_t)slot - (uintptr_t)now->ledger : 0;
    if (now && now->ledger && offset < now->ledger->size)
        count_thread(now, (wp_offset)offset);
}

/* The linker defines these. */
extern const char own_work_begin[] __asm__("__start_wp_own_work")
    __attribute__((visibility("hidden")));
extern const char own_work_end[] __asm__("__stop_wp_own_work")
    __attribute__((visibility("hidden")));

static void marker(bool on)
{
    const run *now = atomic_load(&sampler.present);
    if (now)
        wp_session_add_marker(now->session, on);
}

static void libraries_change(void)
{
    const run *now = own_run();
    if (now)
        wp_loads_update(now->segment, now->session);
}

static const wp_listener listener = {thread_starts, takes_slot, marker, libraries_change};

static void forget_in_child(void)
{
    WP_KEEP_ERRNO;
    wp_the_listener = NULL;
    sampler.present = NULL;
    sampler.prepared = (run){0};
    wp_sampled_thread_forget();
}

static void list_early_threads(wp_session *session)
{
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task;
         tasks && session->early_count < WP_EARLY_THREADS && (task = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        if (tid > 0 && tid != gettid())
            session->early_tids[session->early_count++] = tid;
    }
    if (tasks)
        closedir(tasks);
}

static bool may_have_collector(wp_error *error)
{
    int adopts = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    if (!WP_CAN_SAMPLE)
        return wp_fail(error, "wattpath cannot yet unwind on this kind of processor");
    if (wp_limit_on_threads())
        return wp_fail(error, "%s leaves no room for that", wp_limit_on_threads());
    if (adopts || getpid() == 1)
        return wp_fail(error, "the program adopts orphans, and would see the collector as a child");
    return true;
}

static bool start_collector(run *next, wp_error *error)
{
    if (!may_have_collector(error))
        return false;
    if (!next->segment && !(next->segment = wp_sampling_segment_create(1)))
        return wp_fail(error, "there is no shared memory for them: %s", strerror(errno));
    wp_offset offset = wp_segment_allocate(next->segment, sizeof *next->session);
    wp_session *session = wp_segment_at(next->segment, offset);
    sampler.watches_forks =
        sampler.watches_forks || pthread_atfork(NULL, NULL, forget_in_child) == 0;
    if (!session || !sampler.watches_forks)
        return wp_fail(error, "there is no memory for them");
    session->pid = getpid();
    list_early_threads(session);
    char place[16], process[16];
    snprintf(place, sizeof place, "%u", offset);
    snprintf(process, sizeof process, "%d", session->pid);
    wp_segment_word name = wp_segment_word_of(next->segment);
    int failure = wp_own_program_start("stack-collector",
                                       (char *[]){NULL, name.text, place, process, NULL}, -1);
    if (failure)
        return wp_fail(error, "lib/wattpath/stack-collector, which needs libdw, did not start: %s",
                       strerror(failure));
    atomic_store(&wp_sampling_root_in(next->segment)->session, offset);
    next->session = session;
    return true;
}

void wp_sampler_end(void)
{
    WP_KEEP_ERRNO;
    const run *now = atomic_exchange(&sampler.present, NULL);
    wp_the_listener = NULL;
    wp_timers_end();
    if (now) {
        wp_session_end(now->session);
        wp_pump_thread_await(now->session);
    }
    if (sampler.prepared.session)
        wp_session_end(sampler.prepared.session);
    sampler.prepared = (run){0};
    *sampler.failure.text = '\0';
}

void wp_sampler_confine(void)
{
    const run *now = own_run();
    if (!now)
        return;
    atomic_store(&now->session->is_confined, true);
    wp_timers_stand_aside();
}

/* NULL unless this is the command of `wattpath run`. It forgets any session that was there. */
static wp_segment *claim_command_segment(void)
{
    wp_segment *segment = wp_segment_attach_word(getenv(WP_SAMPLING_VARIABLE));
    wp_sampling_root *root = segment ? wp_sampling_root_in(segment) : NULL;
    if (!root || root->command != getpid()) {
        wp_segment_detach(segment);
        return NULL;
    }
    /* It may be that of a program which this one has replaced. */
    if (wp_session_in(segment))
        wp_session_end(wp_segment_at(segment, atomic_exchange(&root->session, 0)));
    *root->failure.text = '\0';
    return segment;
}

void wp_sampler_prepare(bool has_mpi)
{
    WP_KEEP_ERRNO;
    if (atomic_load(&sampler.present) && !own_run())
        forget_in_child();
    wp_sampler_end();
    wp_segment *segment = claim_command_segment();
    if (has_mpi)
        wp_segment_detach(segment);
    sampler.prepared = (run){has_mpi ? NULL : segment};
    start_collector(&sampler.prepared, &sampler.failure);
}

static bool choose_engine(const run *next, int64_t wanted, wp_error *error)
{
    wp_session *session = next->session;
    if (!wp_await_stage(&session->collector_stage, WP_HELPER_READY,
                        wp_monotonic_ns() + WP_COLLECTOR_PATIENCE_NS) ||
        atomic_load(&session->collector_stage) != WP_HELPER_READY)
        return wp_fail(error, "lib/wattpath/stack-collector did not answer");
    if (wanted != WP_SAMPLER_TIMER && !session->perf_errno) {
        session->sampler = WP_SAMPLER_PERF;
        return true;
    }
    session->sampler = WP_SAMPLER_TIMER;
    wp_error cause = {"no timer was wanted"};
    if (wanted != WP_SAMPLER_PERF &&
        wp_timers_begin(next->segment, wanted == WP_SAMPLER_TIMER, &cause))
        return true;
    if (wanted == WP_SAMPLER_TIMER)
        return wp_fail(error, "%.300s", cause.text);
    return wp_fail(error, "perf is not available (%s), and %.300s", strerror(session->perf_errno),
                   cause.text);
}

static void begin_session(run next, const wp_settings *settings)
{
    wp_session *session = next.session;
    const wp_ledger *ledger = next.ledger ? wp_ledger_in(next.ledger) : NULL;
    session->ledger = ledger ? next.ledger->name : (wp_segment_name){-1};
    session->rank = ledger ? ledger->rank : 0;
    session->ranks = ledger ? ledger->ranks : 1;
    WP_POKE(session->period_ns, (int64_t)((double)WP_NS_PER_S / settings->sample_rate));
    wp_timed_calls_describe(session);
    session->own_work_begin = (uintptr_t)own_work_begin;
    session->own_work_end = (uintptr_t)own_work_end;
    run *kept = &sampler.runs[sampler.run_count++ % WP_COUNT_OF(sampler.runs)];
    *kept = next;
    sampler.prepared = (run){0};
    atomic_store(&sampler.present, kept);
    wp_the_listener = &listener;
    libraries_change();
    thread_starts();
    atomic_store(&session->stage, WP_SESSION_SAMPLING);
    if (wp_session_has_pump_thread(session))
        wp_pump_thread_start(next.segment);
    wp_futex_raise(&session->bell);
}

wp_segment *wp_sampler_start(const wp_settings *settings, wp_segment *ledger, wp_error *error)
{
    WP_KEEP_ERRNO;
    /* Only rank 0's settings may have asked for stacks. */
    if (!sampler.prepared.session && !*sampler.failure.text)
        wp_sampler_prepare(true);
    run next = {sampler.prepared.segment, ledger, sampler.prepared.session};
    wp_error cause = sampler.failure;
    if (next.session &&
        (wp_sampled_threads_open() || wp_fail(&cause, "threads cannot be watched")) &&
        choose_engine(&next, settings->sampler, &cause)) {
        begin_session(next, settings);
        return next.segment;
    }
    wp_sampler_end();
    wp_fail(error, "Stacks were not sampled: %.400s.", cause.text);
    if (next.segment)
        wp_sampling_root_in(next.segment)->failure = *error;
    wp_segment_detach(next.segment);
    return NULL;
}

void wp_sampler_start_for_command(bool (*is_wanted)(void))
{
    WP_KEEP_ERRNO;
    wp_segment *segment = claim_command_segment();
    wp_segment_detach(segment);
    if (!segment || !is_wanted())
        return;
    static wp_settings settings;
    wp_settings_load(&settings, NULL, NULL);
    wp_sampler_prepare(false);
    if (!wp_sampler_start(&settings, NULL, &(wp_error){""}))
        return;
    marker(true);
    count_thread(sampler.present, 0);
}
