/* What other threads, and forked children, may do while a thread writes to the trace. */
#include "lone_job.h"
#include "trace_support.h"

#include "ledger/sites.h"
#include "ledger/slots.h"
#include "sources/trace/constructs.h"
#include "sources/trace/open_records.h"
#include "sources/trace/rank.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>

enum { REGIONS = 20000 };

static _Atomic int32_t leader;
static wp_end_request end;
static atomic_bool is_idle, may_end;

/* It plays its leader too, and ends each region. */
static void *work(void *unused)
{
    wp_thread *slot = wp_slot_adopt(WP_HAS_IDLED);
    for (int i = 0; i < REGIONS; i++) {
        int64_t began_ns = wp_now_ns();
        wp_trace_team_begin(slot, &(wp_team_member){NULL, 1, 2, &leader, &end}, began_ns);
        wp_trace_task_enter(slot, &i, NULL);
        wp_trace_task_leave(&i);
        wp_trace_wait_begin(slot, WP_CONSTRUCT_PARALLEL, NULL, wp_now_ns());
        while (wp_now_ns() == began_ns)
            continue;
        atomic_store(atomic_load(&end), wp_now_ns());
    }
    for (is_idle = true; !may_end;)
        sched_yield();
    return unused;
}

typedef struct {
    int count;
    int64_t latest_ns;
} progress;

static bool expect_next(void *context, const wp_traced *record, wp_error *error)
{
    (void)error;
    static const wp_trace_kind order[] = {WP_TRACE_TEAM_BEGIN, WP_TRACE_ENTER,    WP_TRACE_LEAVE,
                                          WP_TRACE_WAIT,       WP_TRACE_TEAM_END, WP_TRACE_WAIT};
    progress *seen = context;
    int place = seen->count++ % (int)WP_COUNT_OF(order);
    assert_int_equal(record->kind, order[place]);
    if (record->kind == WP_TRACE_WAIT)
        assert_string_equal(record->wait.scope.name, place == 3 ? "omp parallel" : "omp idle");
    assert_true(seen->latest_ns <= record->begin_ns && record->begin_ns <= record->end_ns);
    seen->latest_ns = record->end_ns;
    return true;
}

TEST(saves_neither_lose_nor_repeat_a_wait)
{
    test_trace trace;
    begin_trace(&trace);
    wp_tracers_start();
    pthread_t worker;
    require(pthread_create(&worker, NULL, work, NULL) == 0);
    for (int saves = 0; !is_idle; saves++)
        if (saves < 500)
            wp_trace_streams_save(wp_trace_find_wait);
        else
            sched_yield();
    wp_trace_streams_save(wp_trace_find_wait);
    end_trace(&trace);
    may_end = true;
    pthread_join(worker, NULL);
    progress seen = {0};
    read_whole_trace(expect_next, &seen);
    assert_int_equal(seen.count, 6 * REGIONS);
}

TEST(a_worker_that_ends_as_the_job_does_keeps_its_last_wait)
{
    test_trace trace;
    begin_trace(&trace);
    wp_tracers_start();
    is_idle = may_end = false;
    pthread_t worker;
    require(pthread_create(&worker, NULL, work, NULL) == 0);
    while (!is_idle)
        sched_yield();
    atomic_store(&wp_recorder.recording, false);
    may_end = true;
    pthread_join(worker, NULL);
    wp_trace_streams_save(wp_trace_find_wait);
    end_trace(&trace);
    progress seen = {0};
    read_whole_trace(expect_next, &seen);
    assert_int_equal(seen.count, 6 * REGIONS);
}

static void *mark_regions(void *unused)
{
    for (bool begins = true; !may_end; begins = !begins)
        wp_trace_region("short", begins);
    return unused;
}

TEST(a_forked_child_can_start_a_trace_of_its_own)
{
    test_trace trace;
    begin_trace(&trace);
    may_end = false;
    pthread_t thread;
    require(pthread_create(&thread, NULL, mark_regions, NULL) == 0);
    int status = 0;
    for (int round = 0; round < 40 && status == 0; round++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(10);
            wp_trace_streams_start(&trace.file, EIO, 0, (wp_clock_map){0});
            wp_trace_marker(true, 1);
            _exit(0);
        }
        require(waitpid(child, &status, 0) == child);
    }
    may_end = true;
    pthread_join(thread, NULL);
    end_trace(&trace);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(saves_neither_lose_nor_repeat_a_wait),
        scratch_test(a_worker_that_ends_as_the_job_does_keeps_its_last_wait),
        scratch_test(a_forked_child_can_start_a_trace_of_its_own)};
    return cmocka_run_group_tests(tests, start_job, NULL);
}
