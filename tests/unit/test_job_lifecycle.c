/*
 * A job from its start to each of its ends, with threads at work throughout. A process has one
 * job, so each scene runs in a new one, whose exit status tells what the sanitizers have found.
 */
#include "unit.h"

#include "format/results/reader.h"
#include "format/results/saves.h"
#include "job/lifecycle.h"
#include "job/solo.h"
#include "ledger/slots.h"
#include "sources/regions/regions.h"
#include "tick_source.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

enum { THREADS = 4, TICKS = 300, ALL = THREADS * TICKS };

static void log_event(const char *word)
{
    FILE *log = fopen("events", "a");
    require(log);
    fprintf(log, "%s;", word);
    fclose(log);
}

static bool log_start(const wp_job *job, wp_needs *needs)
{
    (void)needs;
    log_event(*job->mpi_library ? "start-mpi" : "start");
    return true;
}

static void log_finish(const wp_job *job, const wp_writer *node_file)
{
    (void)job, (void)node_file;
    log_event("finish");
}

static void log_abandon(const wp_job *job)
{
    (void)job;
    log_event("abandon");
}

static void count_sample(const wp_meter *meter, int64_t now_ns)
{
    static int64_t latest_ns;
    require(meter && now_ns >= latest_ns);
    latest_ns = now_ns;
}

static const wp_source logger = {
    .start = log_start, .sample_node = count_sample, .finish = log_finish, .abandon = log_abandon};
static const wp_source *const sources[] = {&tick_source, &wp_regions_source, &logger, NULL};
static const wp_product product = {.keeps_results = true, .sources = sources};

typedef struct {
    tick_record ticks;
    int64_t visits;
    bool is_finished;
} results;

static bool add_record(void *context, const wp_record *record, wp_error *error)
{
    (void)error;
    results *found = context;
    if (record->kind == WP_RECORD_OWN)
        found->ticks = *(const tick_record *)record->own.fields;
    else if (record->kind == WP_RECORD_REGION)
        found->visits += record->region.visits;
    else if (record->kind == WP_RECORD_RANK)
        found->is_finished = record->rank.finished;
    return true;
}

/* -1 ticks if there are none. */
static results read_results(void)
{
    results found = {{-1}};
    char path[PATH_MAX];
    require(wp_directory_node_path(path, "out", 0));
    wp_read_own_records(path, (wp_record_layout[]){tick_layout, {NULL}}, &(uint64_t){0}, add_record,
                        &found, &(wp_error){""});
    return found;
}

static void on_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *work(void *number)
{
    const char name[] = {(char)('a' + (uintptr_t)number)};
    if (wp_recorder.recording && !wp_this_thread)
        wp_slot_adopt(WP_BEGINS_NOW);
    for (int i = 0; i < TICKS; i++) {
        wp_region_mark(name, sizeof name, true);
        tick();
        wp_region_mark(name, sizeof name, false);
        wp_sleep_ns(100 * WP_NS_PER_US);
    }
    return NULL;
}

static void *start_and_work(void *number)
{
    wp_solo_start(true);
    wp_solo_keep();
    return work(number);
}

static void start_mpi(void)
{
    wp_solo_give_way();
    wp_job_prepare();
    wp_this_job.world = wp_this_job.node = wp_this_job.leaders = wp_group_alone;
    strcpy(wp_this_job.mpi_library, "made up");
    require(wp_job_open());
    wp_job_start();
}

static void play_alone(void)
{
    wp_solo_start(true);
    wp_sleep_ns(20 * WP_NS_PER_MS);
    on_threads(start_and_work);
}

static void play_racing_start(void)
{
    on_threads(start_and_work);
}

static void play_never_kept(void)
{
    wp_solo_start(true);
}

static void play_giving_way(void)
{
    on_threads(start_and_work);
    start_mpi();
    on_threads(start_and_work);
    wp_solo_finish();
    tick();
    wp_job_end(WP_END_FINISH);
}

static void play_exit_without_finish(void)
{
    start_mpi();
    on_threads(work);
}

static void play_killed(void)
{
    play_exit_without_finish();
    while (read_results().ticks.ticks < ALL)
        wp_sleep_ns(WP_NS_PER_MS);
    raise(SIGKILL);
}

static void play_terminated(void)
{
    setenv("WATTPATH_CHECKPOINT", "1000s", true);
    play_exit_without_finish();
    raise(SIGTERM);
}

static void *end_early_or_work(void *number)
{
    if (number)
        return work(number);
    wp_sleep_ns(10 * WP_NS_PER_MS);
    wp_job_end(WP_END_EARLY);
    return NULL;
}

static void play_early_end(void)
{
    start_mpi();
    on_threads(end_early_or_work);
    require(wp_job_present_stage() == WP_JOB_SAVED);
    require(rename("out", "saved") == 0);
    wp_job_end(WP_END_EARLY);
    wp_job_end(WP_END_FINISH);
    require(access("out", F_OK) != 0 && rename("saved", "out") == 0);
}

static void *end_or_work(void *number)
{
    if ((uintptr_t)number >= 2)
        return work(number);
    wp_sleep_ns(10 * WP_NS_PER_MS);
    wp_job_end(number ? WP_END_FINISH : WP_END_ABANDON);
    return NULL;
}

static void play_racing_ends(void)
{
    start_mpi();
    on_threads(end_or_work);
}

static void play_forked_child(void)
{
    start_mpi();
    if (fork() == 0) {
        for (int ending = 0; ending < WP_ENDINGS; ending++)
            wp_job_end(ending);
        _exit(0);
    }
    int status;
    require(wait(&status) > 0 && status == 0);
    on_threads(work);
    wp_job_end(WP_END_FINISH);
}

/* A number of -1 stands for any, where threads race with the end. */
static const struct scene {
    const char *name;
    void (*play)(void);
    const char *events, *other_events;
    int64_t ticks, visits;
    int is_finished, signal;
} scenes[] = {
    {"alone", play_alone, "start;finish;", NULL, ALL, ALL, true},
    {"racing start", play_racing_start, "start;finish;", NULL, ALL, ALL, true},
    {"never kept", play_never_kept, ""},
    {"giving way", play_giving_way, "start;abandon;start-mpi;finish;", NULL, ALL + 1, ALL, true},
    {"exit without finish", play_exit_without_finish, "start-mpi;abandon;", NULL, ALL, ALL, false},
    {"killed", play_killed, "start-mpi;", NULL, ALL, ALL, false, SIGKILL},
    {"terminated", play_terminated, "start-mpi;", NULL, ALL, ALL, false, SIGTERM},
    {"early end", play_early_end, "start-mpi;finish;", NULL, -1, -1, true},
    {"racing ends", play_racing_ends, "start-mpi;finish;", "start-mpi;abandon;", -1, -1, -1},
    {"forked child", play_forked_child, "start-mpi;finish;", NULL, ALL, ALL, true},
};

static int run_scene(const struct scene *scene)
{
    static char *const environment[] = {
        "WATTPATH_OUTPUT=out",         "WATTPATH_SYSFS=/nonexistent",
        "WATTPATH_SENSORS=powercap",   "WATTPATH_INTERVAL=1ms",
        "WATTPATH_CHECKPOINT=10ms",    "TSAN_OPTIONS=halt_on_error=1",
        "ASAN_OPTIONS=detect_leaks=0", NULL};
    if (fork() == 0) {
        execle("/proc/self/exe", "scene", scene->name, NULL, environment);
        _exit(127);
    }
    int status;
    require(wait(&status) > 0);
    return status;
}

static void check_scene(const struct scene *scene)
{
    assert_int_equal(run_scene(scene), scene->signal);
    char events[200] = "";
    wp_read_text(events, sizeof events, "events");
    if (!scene->other_events || strcmp(events, scene->other_events) != 0)
        assert_string_equal(events, scene->events);
    if (!*scene->events) {
        assert_int_equal(count_entries("."), 0);
        return;
    }
    results found = read_results();
    assert_in_range(count_entries("out"), 2, strstr(events, "finish;") ? 2 : 2 + WP_RECENT_SAVES);
    assert_int_equal(found.ticks.is_last, !scene->signal);
    assert_true(scene->ticks < 0 ? found.ticks.ticks >= 0 : found.ticks.ticks == scene->ticks);
    assert_true(scene->visits < 0 || found.visits == scene->visits);
    assert_true(scene->is_finished < 0 || found.is_finished == scene->is_finished);
}

TEST(the_next_scene_ends_as_it_should)
{
    static const struct scene *next = scenes;
    check_scene(next++);
}

int main(int count, char **arguments)
{
    struct CMUnitTest tests[WP_COUNT_OF(scenes)];
    for (size_t i = 0; i < WP_COUNT_OF(scenes); i++) {
        if (count == 2 && strcmp(arguments[1], scenes[i].name) == 0) {
            wp_this_job.product = &product;
            scenes[i].play();
            return 0;
        }
        tests[i] = (struct CMUnitTest)scratch_test(the_next_scene_ends_as_it_should);
        tests[i].name = scenes[i].name;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
