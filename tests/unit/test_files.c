#include "unit.h"

#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define assert_fails_with(cause, call) assert_int_equal((call) ? 0 : errno, cause)

static void assert_holds(const char *path, const char *expected)
{
    char text[64];
    assert_true(wp_read_text(text, sizeof text, "%s", path));
    assert_string_equal(text, expected);
}

TEST(a_path_is_never_cut_short)
{
    char path[PATH_MAX];
    assert_true(wp_path(path, "%*s", PATH_MAX - 1, "x"));
    assert_fails_with(ENAMETOOLONG, wp_path(path, "%*s", PATH_MAX, "x"));
}

TEST(a_relative_path_starts_at_the_working_directory)
{
    char path[PATH_MAX], here[PATH_MAX], expected[PATH_MAX];
    require(getcwd(here, sizeof here) && wp_path(expected, "%s/%%s/b", here));
    assert_true(wp_absolute_path(path, "%s/b"));
    assert_string_equal(path, expected);
    assert_true(wp_absolute_path(path, "/a"));
    assert_string_equal(path, "/a");
}

TEST(a_file_without_a_number_is_not_zero)
{
    int64_t value = 0;
    put_file("262143328850\r\n", "counter");
    assert_true(wp_read_integer(&value, "counter"));
    const char *damaged[] = {"", "\n", "12 J", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < WP_COUNT_OF(damaged); i++) {
        put_file(damaged[i], "counter");
        assert_fails_with(EINVAL, wp_read_integer(&value, "counter"));
    }
    assert_fails_with(ENOENT, wp_read_integer(&value, "absent"));
    assert_fails_with(EISDIR, wp_read_integer(&value, "."));
    /* Nobody writes to it, and the read must not wait for that. */
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_false(wp_read_integer(&value, "pipe"));
    assert_int_equal(value, 262143328850);
}

TEST(text_fits_its_buffer)
{
    char text[5];
    put_file("package-0\n", "name");
    assert_holds("name", "package-0");
    assert_true(wp_read_text(text, sizeof text, "name"));
    assert_string_equal(text, "pack");
}

TEST(creating_never_overwrites_and_replacing_does)
{
    assert_true(wp_create_file("file", "first", 5));
    assert_fails_with(EEXIST, wp_create_file("file", "second", 6));
    assert_holds("file", "first");
    assert_true(wp_replace_file("file", "new", 3));
    assert_holds("file", "new");
    assert_int_equal(count_entries("."), 1);
}

TEST(a_size_limit_keeps_the_old_file_and_raises_no_signal)
{
    put_file("old", "file");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    int cause = wp_replace_file("file", "too long", 8) ? 0 : errno;
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(cause, EFBIG);
    assert_holds("file", "old");
    assert_int_equal(count_entries("."), 1);
}

TEST(a_closed_pipe_raises_no_signal)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_DFL);
    assert_fails_with(EPIPE, wp_write_all(ends[1], "x", 1));
    close(ends[1]);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGPIPE));
}

TEST(directories_are_made_with_their_parents)
{
    assert_true(wp_make_directories("a//b c/d/"));
    assert_true(wp_make_directories("a/b c"));
    assert_int_equal(count_entries("a/b c"), 1);
    put_file("", "file");
    assert_fails_with(ENOTDIR, wp_make_directories("file"));
    assert_fails_with(ENOTDIR, wp_make_directories("file/below"));
}

TEST(a_warning_is_one_line_however_long_and_keeps_errno)
{
    int ends[2], usual = dup(STDERR_FILENO);
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    errno = EDOM;
    wp_warn("long%*s", 10000, "");
    int cause = errno;
    dup2(usual, STDERR_FILENO);
    char line[16384] = "";
    ssize_t length = read(ends[0], line, sizeof line - 1);
    close(ends[0]), close(ends[1]), close(usual);
    assert_int_equal(cause, EDOM);
    assert_contains(line, "wattpath: long");
    assert_int_equal(strcspn(line, "\n"), length - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_is_never_cut_short),
        scratch_test(a_relative_path_starts_at_the_working_directory),
        scratch_test(a_file_without_a_number_is_not_zero),
        scratch_test(text_fits_its_buffer),
        scratch_test(creating_never_overwrites_and_replacing_does),
        scratch_test(a_size_limit_keeps_the_old_file_and_raises_no_signal),
        cmocka_unit_test(a_closed_pipe_raises_no_signal),
        scratch_test(directories_are_made_with_their_parents),
        cmocka_unit_test(a_warning_is_one_line_however_long_and_keeps_errno),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
