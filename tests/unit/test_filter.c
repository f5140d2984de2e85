/* Filter files, and the policy that finds short functions. */
#include "filter/filter_file.h"
#include "filter/policy.h"
#include "unit.h"

#include <pthread.h>

static wp_filter_file filter;
static wp_error error;

static bool parse(const char *text)
{
    wp_filter_file_release(&filter);
    return wp_filter_file_parse(&filter, "rules", text, strlen(text), &error);
}

static bool excludes(const char *source, const char *name, const char *symbol)
{
    return wp_filter_file_match(&filter, source, &(wp_filter_names){name, symbol, ""}) ==
           WP_FILTER_EXCLUDED;
}

TEST(the_last_rule_that_matches_decides)
{
    require(parse("SCOREP_REGION_NAMES_BEGIN # comment\n EXCLUDE * INCLUDE main solve*\n"
                  "EXCLUDE MANGLED _Z5solvei DEMANGLED solve\\ it\nSCOREP_REGION_NAMES_END\n"
                  "SCOREP_FILE_NAMES_BEGIN EXCLUDE /usr/*"));
    assert_true(excludes("a.c", "other", "other"));
    assert_false(excludes("a.c", "main", "main"));
    assert_false(excludes("", "solve(double)", "_Z5solved"));
    assert_true(excludes("", "solve(int)", "_Z5solvei"));
    assert_true(excludes("", "solve it", ""));
    assert_true(excludes("/usr/include/a/b.h", "main", "main"));
}

TEST(a_fault_is_named_with_its_line)
{
    const char *texts[] = {"\nEXCLUDE a", "SCOREP_REGION_NAMES_BEGIN\r\n a",
                           "SCOREP_REGION_NAMES_BEGIN\nSCOREP_FILE_NAMES_BEGIN",
                           "SCOREP_FILE_NAMES_BEGIN\nEXCLUDE MANGLED a",
                           "#\nSCOREP_FILE_NAMES_END"};
    for (size_t i = 0; i < WP_COUNT_OF(texts); i++) {
        assert_false(parse(texts[i]));
        assert_contains(error.text, "rules");
        assert_contains(error.text, "2");
    }
}

static void assert_two_rules(const char *text, size_t size)
{
    wp_filter_file_release(&filter);
    require(wp_filter_file_parse(&filter, "rules", text, size, &error));
    assert_int_equal(filter.regions.count, 2);
    assert_true(excludes("", "a", "a") && excludes("", "\u00e9\u20ac\U0001d6fc", ""));
}

#define RULES(start, blank, end)                                                                   \
    start "# x" end "SCOREP_REGION_NAMES_BEGIN" blank end "EXCLUDE" blank "a # b" end              \
          "\u00e9\u20ac\U0001d6fc" blank end "SCOREP_REGION_NAMES_END"

TEST(a_file_is_the_same_however_it_was_saved)
{
    const char *texts[] = {RULES("", " ", "\n"), RULES("", "\t", "\r"),
                           RULES("\ufeff", " ", "\r\n"), RULES("", "\u00a0", "\n\ufeff")};
    for (size_t i = 0; i < WP_COUNT_OF(texts); i++)
        assert_two_rules(texts[i], strlen(texts[i]));

    assert_false(parse("#\r\rEXCLUDE"));
    assert_contains(error.text, "line 3");
    assert_false(wp_filter_file_parse(&filter, "rules", (const char *)u"\ufeff#", 4, &error));
    assert_contains(error.text, "UTF-8");
}

static void scribble(char *text, size_t pieces, const char *const *from, size_t count,
                     uint64_t *seed)
{
    for (*text = '\0'; pieces > 0; pieces--)
        text = stpcpy(text, from[random_below(seed, (int64_t)count)]);
}

TEST(any_text_is_read_or_refused)
{
    const char *pieces[] = {" SCOREP_REGION_NAMES_BEGIN ",
                            " SCOREP_REGION_NAMES_END ",
                            " SCOREP_FILE_NAMES_BEGIN ",
                            " EXCLUDE ",
                            " include ",
                            " MANGLED ",
                            "\\",
                            "#",
                            "\n",
                            "\r",
                            "*",
                            "[",
                            "a",
                            "\xef\xbb\xbf"};
    int accepted = 0;
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        char text[1024] = "SCOREP_REGION_NAMES_BEGIN EXCLUDE ";
        scribble(text + round % 2 * strlen(text), round % 12, pieces, WP_COUNT_OF(pieces), &seed);
        if (parse(text)) {
            accepted++;
            excludes("a", "aa", "a");
        } else {
            assert_contains(error.text, "rules");
        }
    }
    assert_in_range(accepted, 1000, 19000);
}

TEST(a_written_file_excludes_exactly_its_entries)
{
    const char *pieces[] = {"a", "b", "*", "?", "[", "]", "\\", " ", "#", "_Z", "EXCLUDE", "."};
    for (uint64_t round = 0, seed = 2; round < 2000; round++) {
        char symbols[6][64], *text;
        wp_filter_entry entries[6];
        for (int i = 0; i < 6; i++) {
            symbols[i][0] = (char)('c' + i);
            scribble(symbols[i] + 1, 4, pieces, WP_COUNT_OF(pieces), &seed);
            entries[i] = (wp_filter_entry){symbols[i], "f(int)\nINCLUDE *", random_below(&seed, 2)};
        }
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        wp_filter_file_write(stream, entries, 6);
        fclose(stream);
        require(parse(text));
        for (int i = 0; i < 6; i++)
            assert_int_equal(excludes("", "f(int)", entries[i].symbol), entries[i].excluded);
        free(text);
    }
    wp_filter_file_release(&filter);
}

/* After how many calls of this length it is found short; 0 for never. */
static int verdict(wp_policy *policy, wp_evidence *evidence, int64_t time)
{
    wp_batch batch = {0};
    for (int calls = 1; calls <= 5000; calls++)
        if (wp_batch_add(&batch, time) && wp_policy_judge(policy, evidence, &batch))
            return calls;
    return 0;
}

TEST(the_absolute_and_the_relative_method)
{
    wp_policy absolute = {WP_FILTER_ABSOLUTE, 100, 1000},
              relative = {WP_FILTER_RELATIVE, 100, 1000};
    wp_evidence all[5] = {0};
    assert_int_equal(verdict(&absolute, &all[0], 99), 1000);
    assert_int_equal(verdict(&absolute, &all[1], 100), 0);
    assert_int_equal(verdict(&relative, &all[2], 1000), 0);
    assert_int_equal(verdict(&relative, &all[3], 900), 0);
    assert_int_equal(verdict(&relative, &all[4], 500), 1000);
    assert_int_equal(wp_policy_mean_of_means(&relative), 950);
}

static void *judge_shared(void *verdicts)
{
    static wp_policy policy = {WP_FILTER_RELATIVE, 100, 1000, 100000, 1};
    static wp_evidence evidence;
    atomic_fetch_add((_Atomic int *)verdicts, verdict(&policy, &evidence, 5) > 0);
    return NULL;
}

TEST(one_of_many_threads_gives_the_verdict)
{
    _Atomic int verdicts = 0;
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, judge_shared, (void *)&verdicts);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(verdicts, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_rule_that_matches_decides),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test(a_file_is_the_same_however_it_was_saved),
        cmocka_unit_test(any_text_is_read_or_refused),
        cmocka_unit_test(a_written_file_excludes_exactly_its_entries),
        cmocka_unit_test(the_absolute_and_the_relative_method),
        cmocka_unit_test(one_of_many_threads_gives_the_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
