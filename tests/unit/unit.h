/* What the unit tests share: cmocka, seeded random numbers, and made-up file trees. */
#pragma once

#include "base/files.h"

#include <dirent.h>
#include <ftw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Like assert_non_null, but the static analyser sees that a failure ends the test. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s", #condition);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
    check_near((double)(actual), (double)(expected), tolerance, __FILE__, __LINE__)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

static inline void check_near(double actual, double expected, double tolerance, const char *file,
                              int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.15g is not within %g of %.15g\n", actual, tolerance, expected);
    _fail(file, line);
}

static inline void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

/* SplitMix64: the same sequence on every machine, so that a failure can be replayed. */
static inline uint64_t random_word(uint64_t *seed)
{
    uint64_t word = *seed += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ (word >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ (word >> 27)) * UINT64_C(0x94d049bb133111eb);
    return word ^ (word >> 31);
}

static inline int64_t random_below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(random_word(seed) % (uint64_t)limit);
}

/* Writes a file, and the directories above it. */
static inline WP_PRINTF(2) void put_file(const char *text, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    char *slash = strrchr(path, '/');
    if (slash) {
        *slash = '\0';
        assert_true(wp_make_directories(path));
        *slash = '/';
    }
    /* In place, as the kernel does it: a sensor keeps its file open. */
    FILE *file = fopen(path, "w");
    require(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

/* How many files and directories a directory holds, hidden ones too. */
static inline int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    require(directory);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(directory);
    return count;
}

static inline int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *path;
    if (asprintf(&path, "%s/wattpath-test-XXXXXX", parent ? parent : P_tmpdir) < 0)
        return -1;
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline int leave_scratch(void **state)
{
    int failed = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

/* A test that starts in an empty directory of its own. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* Defines a test function. */
#define TEST(name) static void name(void **state __attribute__((unused)))
