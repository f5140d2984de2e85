/* What goes into a trace comes out of it. */
#include "trace_support.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

enum { THREADS = 3, EVENTS = 20000 };

static void run_in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, work, argument) == 0);
    pthread_join(thread, NULL);
}

/* The first event tells the reader the seed of those that follow. */
static void *write_random_events(void *argument)
{
    uint64_t seed = (uintptr_t)argument;
    wp_event event = {.bytes = seed};
    for (int i = 0; i <= EVENTS; i++) {
        wp_trace_call(&event, false);
        event = random_event(&seed, event.end_ns);
    }
    return NULL;
}

typedef struct {
    uint64_t seed;
    int64_t latest_ns;
    int calls, ends;
} replay;

static void assert_same_peer(const wp_traced_peer *actual, const wp_event_peer *expected)
{
    assert_int_equal(actual->rank, expected->rank);
    assert_int_equal(actual->world_rank, expected->world_rank);
    assert_int_equal(actual->tag, expected->tag);
    assert_int_equal(actual->bytes, expected->bytes);
}

static bool compare_with_replay(void *context, const wp_traced *record, wp_error *error)
{
    (void)error;
    require(record->thread >= 0 && record->thread <= THREADS);
    replay *thread = (replay *)context + record->thread;
    const wp_traced_call *call = &record->call;
    if (record->kind == WP_TRACE_THREAD_END) {
        thread->ends++;
    } else if (thread->calls++ == 0) {
        thread->seed = call->bytes;
    } else {
        wp_event event = random_event(&thread->seed, thread->latest_ns);
        thread->latest_ns = event.end_ns;
        assert_string_equal(call->name, wp_calls[event.call].name);
        assert_same_peer(&call->to, &event.to);
        assert_same_peer(&call->from, &event.from);
        int64_t actual[] = {record->begin_ns, record->end_ns,    call->bytes,
                            call->comm,       call->comm_size,   call->root,
                            call->receive,    call->file_offset, call->error};
        int64_t expected[] = {event.begin_ns, event.end_ns,      event.bytes,
                              event.comm,     event.comm_size,   event.root,
                              event.receive,  event.file_offset, event.error};
        assert_memory_equal(actual, expected, sizeof actual);
    }
    return true;
}

static void *write_from_many_threads(void *unused)
{
    wp_tracers_start();
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, write_random_events, (void *)(i + 1));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return unused;
}

TEST(events_of_several_threads_survive_many_spills)
{
    test_trace trace;
    begin_trace(&trace);
    run_in_thread(write_from_many_threads, NULL);
    end_trace(&trace);
    assert_true(trace.header.file_bytes > 2 * THREADS * WP_TRACE_BUFFER_BYTES);
    replay threads[THREADS + 1] = {0};
    read_whole_trace(compare_with_replay, threads);
    for (int i = 1; i <= THREADS; i++) {
        assert_int_equal(threads[i].calls, EVENTS + 1);
        assert_int_equal(threads[i].ends, 1);
    }
}

static _Atomic int64_t written;
static _Atomic bool enough;

static void *write_until_told(void *unused)
{
    wp_tracers_start();
    for (int64_t i = 0; !enough; written = ++i)
        wp_trace_call(&(wp_event){.begin_ns = i, .end_ns = i}, false);
    return unused;
}

static bool count_in_order(void *context, const wp_traced *record, wp_error *error)
{
    (void)error;
    assert_int_equal(record->end_ns, (*(int64_t *)context)++);
    return true;
}

TEST(stopping_saves_the_records_of_a_thread_that_goes_on)
{
    test_trace trace;
    begin_trace(&trace);
    pthread_t thread;
    require(pthread_create(&thread, NULL, write_until_told, NULL) == 0);
    while (written < 50000)
        wp_sleep_ns(WP_NS_PER_MS);
    int64_t before = written, count = 0;
    end_trace(&trace);
    enough = true;
    pthread_join(thread, NULL);
    read_whole_trace(count_in_order, &count);
    assert_in_range(count, before, written);
}

typedef struct {
    wp_traced records[64];
    size_t count;
} collection;

static bool collect(void *context, const wp_traced *record, wp_error *error)
{
    collection *all = context;
    if (all->count == WP_COUNT_OF(all->records))
        return wp_fail(error, "too many records");
    all->records[all->count++] = *record;
    return true;
}

static void trace_and_collect(void *(*work)(void *), void *argument, collection *all)
{
    test_trace trace;
    begin_trace(&trace);
    run_in_thread(work, argument);
    end_trace(&trace);
    all->count = 0;
    read_whole_trace(collect, all);
}

static void *write_parts_and_nested_calls(void *unused)
{
    wp_tracers_start();
    wp_trace_arrived(&(wp_arrival){6, 1, {0, 0, 0, 1}});
    wp_trace_call(&(wp_event){.begin_ns = 1, .end_ns = 2}, true);
    wp_trace_call(&(wp_event){.begin_ns = 20, .end_ns = 30}, false);
    wp_trace_arrived(&(wp_arrival){7, 99, {1, 5, 3, 80}});
    wp_trace_call(&(wp_event){.begin_ns = 10, .end_ns = 50}, false);
    return unused;
}

TEST(parts_follow_their_call_and_time_never_goes_back)
{
    collection all;
    trace_and_collect(write_parts_and_nested_calls, NULL, &all);
    assert_int_equal(all.count, 5);
    const wp_traced *outer = &all.records[2], *arrival = &all.records[3];
    assert_int_equal(all.records[0].kind, WP_TRACE_MESSAGES_MISSED);
    assert_int_equal(all.records[1].call.part_count, 0);
    assert_int_equal(outer->begin_ns, 30);
    assert_int_equal(outer->call.part_count, 1);
    assert_int_equal(arrival->kind, WP_TRACE_ARRIVED);
    assert_int_equal(arrival->end_ns, 50);
    assert_int_equal(arrival->call.receive, 7);
    assert_int_equal(arrival->call.comm, 99);
    assert_same_peer(&arrival->call.from, &(wp_event_peer){1, 5, 3, 80});
}

static void *write_members(void *membership)
{
    wp_trace_members(membership);
    return NULL;
}

TEST(members_are_stored_as_runs)
{
    static int32_t members[100005], found[100005];
    memcpy(&members[100000], (int32_t[]){3, 1, WP_NONE, WP_NONE, 8}, 5 * sizeof *members);
    for (int i = 0; i < 100000; i++)
        members[i] = 400000 - 4 * i;
    collection all;
    trace_and_collect(write_members, &(wp_membership){77, 2, 100000, 5, members}, &all);
    assert_in_range(all.count, 2, 5);
    for (size_t i = 0; all.records[i].kind == WP_TRACE_MEMBERS; i++) {
        const wp_traced_members *run = &all.records[i].members;
        assert_true(run->comm == 77 && run->own_rank == 2 && run->remote_size == 5);
        for (int k = 0; k < run->count; k++)
            found[run->position + k] = run->first_world_rank + k * run->stride;
    }
    assert_memory_equal(found, members, sizeof members);
}

static void *write_two_calls_far_apart(void *size_between)
{
    wp_trace_call(&(wp_event){.end_ns = 1}, false);
    wp_trace_call(&(wp_event){.end_ns = 1 + WP_TRACE_OLDEST_NS}, false);
    struct stat status;
    *(off_t *)size_between = stat(TRACE_PATH, &status) == 0 ? status.st_size : 0;
    return NULL;
}

TEST(old_records_are_written_before_the_buffer_is_full)
{
    collection all;
    off_t size;
    trace_and_collect(write_two_calls_far_apart, &size, &all);
    assert_true(size > (off_t)sizeof(wp_trace_header));
}

TEST(a_descriptor_that_the_program_has_taken_over_is_left_alone)
{
    test_trace trace;
    begin_trace(&trace);
    int taken = trace.file.descriptor, own = open("own", O_WRONLY | O_CREAT, 0600);
    require(dup2(own, taken) == taken);
    run_in_thread(write_parts_and_nested_calls, NULL);
    end_trace(&trace);
    assert_int_equal(lseek(taken, 0, SEEK_END), 0);
    close(own);
    close(taken);
    collection all = {0};
    read_whole_trace(collect, &all);
    assert_int_equal(all.count, 5);
}

TEST(records_that_cannot_be_written_are_counted)
{
    wp_trace_streams_start(NULL, ENOSPC, 0, (wp_clock_map){0});
    run_in_thread(write_random_events, NULL);
    wp_trace_loss loss = wp_trace_streams_stop();
    assert_int_equal(loss.cause, ENOSPC);
    assert_int_equal(loss.records, EVENTS + 2);
}

enum { SAMPLES = 60000 };

static bool check_sample(void *context, const wp_traced *record, wp_error *error)
{
    (void)error;
    const wp_traced_sample *sample = &record->sample;
    int64_t index = ((int64_t *)context)[sample->metric.accumulated]++;
    assert_int_equal(sample->value.integer, -index);
    assert_int_equal(record->end_ns, 1000 * WP_MIN(index, SAMPLES - 1));
    assert_int_equal(strlen(sample->metric.name),
                     sample->metric.accumulated ? WP_TRACE_TEXT_LIMIT : 1);
    assert_int_equal(sample->metric.exponent, -3);
    return true;
}

TEST(metrics_may_come_one_after_the_other_at_the_end)
{
    char name[2 * WP_TRACE_TEXT_LIMIT] = "";
    memset(name, 'n', sizeof name - 1);
    wp_trace_metric metrics[] = {
        {.info = {"a", .type = WP_TRACE_INT64, .exponent = -3}},
        {.info = {name, name, name, WP_TRACE_INT64, .accumulated = true, .exponent = -3}}};
    wp_trace_add_sample(&metrics[0], 5, (wp_trace_value){0});
    test_trace trace;
    begin_trace(&trace);
    for (int k = 0; k < 2; k++)
        for (int64_t i = 0; i <= SAMPLES; i++)
            wp_trace_add_sample(&metrics[k], 1000 * (i % SAMPLES), (wp_trace_value){.integer = -i});
    end_trace(&trace);
    int64_t counts[2] = {0};
    read_whole_trace(check_sample, counts);
    assert_true(counts[0] == SAMPLES + 1 && counts[1] == SAMPLES + 1);
}

enum { SCOPE_NAMES = 1000, SCOPE_RECORDS = 200000 };
static char scope_names[SCOPE_NAMES][8];

static void *write_scopes(void *unused)
{
    wp_tracers_start();
    for (int i = 0; i < SCOPE_NAMES; i++)
        snprintf(scope_names[i], sizeof scope_names[i], "f%d", i);
    for (int i = 0; i < SCOPE_RECORDS; i++)
        (i % 2 ? wp_trace_leave : wp_trace_enter)((wp_trace_role)(i / 2 % 3),
                                                  scope_names[i / 8 % SCOPE_NAMES], i);
    return unused;
}

static bool check_scope(void *context, const wp_traced *record, wp_error *error)
{
    (void)error;
    if (record->kind == WP_TRACE_THREAD_END)
        return true;
    int i = (*(int *)context)++;
    assert_int_equal(record->kind, i % 2 ? WP_TRACE_LEAVE : WP_TRACE_ENTER);
    assert_int_equal(record->end_ns, i);
    assert_int_equal(record->scope.role, i / 2 % 3);
    assert_string_equal(record->scope.name, scope_names[i / 8 % SCOPE_NAMES]);
    return true;
}

TEST(scopes_keep_their_names_however_many_there_are)
{
    test_trace trace;
    begin_trace(&trace);
    run_in_thread(write_scopes, NULL);
    end_trace(&trace);
    int count = 0;
    read_whole_trace(check_scope, &count);
    assert_int_equal(count, SCOPE_RECORDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(events_of_several_threads_survive_many_spills),
        scratch_test(stopping_saves_the_records_of_a_thread_that_goes_on),
        scratch_test(parts_follow_their_call_and_time_never_goes_back),
        scratch_test(members_are_stored_as_runs),
        scratch_test(old_records_are_written_before_the_buffer_is_full),
        scratch_test(a_descriptor_that_the_program_has_taken_over_is_left_alone),
        scratch_test(records_that_cannot_be_written_are_counted),
        scratch_test(metrics_may_come_one_after_the_other_at_the_end),
        scratch_test(scopes_keep_their_names_however_many_there_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
