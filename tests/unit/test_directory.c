#include "unit.h"

#include "format/results/directory.h"
#include "format/results/reader.h"

#include <pthread.h>

enum { JOBS = 8 };

static const wp_run_record run = {.command = "solver", .ranks = 2, .nodes = 1};

static wp_directory claim(const char *base)
{
    wp_directory directory;
    wp_error error;
    if (!wp_directory_claim(&directory, base, &run, &error))
        fail_msg("%s", error.text);
    return directory;
}

TEST(a_second_job_leaves_the_first_alone)
{
    assert_false(wp_directory_holds_results("a/b"));
    wp_directory first = claim("a/b"), second = claim("a/b");
    assert_string_equal(first.path, "a/b");
    assert_string_equal(second.path, "a/b/job-2");
    assert_true(wp_directory_is_visible(&first) && wp_directory_is_visible(&second));
    /* Another host may have another run's results under the same path. */
    first.run_id = second.run_id;
    assert_false(wp_directory_is_visible(&first));
}

TEST(results_without_their_manifest_are_kept_too)
{
    put_file("earlier", "out/node-0.wattpath");
    wp_directory directory = claim("out");
    wp_error error;
    assert_true(wp_directory_save_node(&directory, 0, "later", 5, false, &error));
    char text[16];
    assert_true(wp_read_text(text, sizeof text, "out/node-0.wattpath"));
    assert_string_equal(text, "earlier");
}

static pthread_barrier_t starting_line;

static void *claim_at_once(void *directory)
{
    wp_error error;
    pthread_barrier_wait(&starting_line);
    return wp_directory_claim(directory, "out", &run, &error) ? directory : NULL;
}

TEST(jobs_that_start_together_get_a_directory_each)
{
    static wp_directory directories[JOBS];
    pthread_t threads[JOBS];
    pthread_barrier_init(&starting_line, NULL, JOBS);
    for (int i = 0; i < JOBS; i++)
        require(pthread_create(&threads[i], NULL, claim_at_once, &directories[i]) == 0);
    for (int i = 0; i < JOBS; i++) {
        void *claimed;
        pthread_join(threads[i], &claimed);
        assert_non_null(claimed);
        assert_true(wp_directory_is_visible(&directories[i]));
        for (int earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(directories[i].path, directories[earlier].path);
    }
    pthread_barrier_destroy(&starting_line);
}

static bool note_finished(void *finished, const wp_record *record, wp_error *error)
{
    if (record->kind != WP_RECORD_RUN)
        return wp_fail(error, "not a run");
    *(int64_t *)finished = record->run.finished;
    return true;
}

TEST(a_run_updates_its_own_manifest)
{
    wp_directory directory = claim("out");
    wp_error error;
    assert_true(wp_directory_save_manifest(&directory, &(wp_run_record){.finished = 1}, &error));
    int64_t finished = 0;
    uint64_t run_id = 0;
    assert_true(
        wp_read_results_file("out/" WP_MANIFEST_NAME, &run_id, note_finished, &finished, &error));
    assert_true(finished == 1 && run_id == directory.run_id);
    assert_int_equal(count_entries("out"), 1);
}

TEST(a_default_name_is_unused)
{
    wp_error error;
    for (int i = 0; i < 3; i++) {
        char path[PATH_MAX];
        assert_true(wp_directory_default(path, "/opt/bin/solver", &error));
        assert_contains(path, "/wattpath-solver-2");
        assert_int_equal(count_entries("."), i);
        assert_int_equal(mkdir(path, 0777), 0);
    }
}

TEST(an_unusable_place_is_refused_by_name)
{
    wp_error error;
    assert_true(wp_directory_writable("new/and/deep", &error));
    assert_int_equal(count_entries("."), 0);

    put_file("", "file");
    assert_int_equal(symlink("nowhere", "dangling"), 0);
    const char *unusable[] = {"file", "file/below", "dangling", "dangling/below"};
    for (size_t i = 0; i < WP_COUNT_OF(unusable); i++) {
        assert_false(wp_directory_writable(unusable[i], &error));
        assert_contains(error.text, unusable[i]);
        assert_false(wp_directory_claim(&(wp_directory){0}, unusable[i], &run, &error));
        assert_contains(error.text, unusable[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_second_job_leaves_the_first_alone),
        scratch_test(results_without_their_manifest_are_kept_too),
        scratch_test(jobs_that_start_together_get_a_directory_each),
        scratch_test(a_run_updates_its_own_manifest),
        scratch_test(a_default_name_is_unused),
        scratch_test(an_unusable_place_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
