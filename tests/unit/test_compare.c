#include "output/compare/study.h"
#include "unit.h"

TEST(any_text_is_a_run_or_is_refused)
{
    const char *labels[] = {"=> Number of processes:",
                            "=> Number of threads: ",
                            "=> Total runtime (in s):",
                            "Parallel Efficiency:",
                            "  Load Balance:",
                            "Communication Efficiency:",
                            "=> Average Computation (in s):",
                            "=> Total energy (in J):",
                            "=> Energy:",
                            ":",
                            ""};
    const char *values[] = {"4",     "0.5",    "100",       "0",  "-1", "nan",
                            "1e308", "1e-320", "estimated", "%s", "",   "2\r"};
    int runs = 0;
    for (uint64_t round = 0, seed = 1; round < 5000; round++) {
        char text[2048] = "\n", *end = text + 1, *printed;
        for (uint64_t i = round % 30; i > 0; i--)
            end += sprintf(end, "%s%s\n", labels[random_below(&seed, WP_COUNT_OF(labels))],
                           values[random_below(&seed, WP_COUNT_OF(values))]);
        FILE *stream = fmemopen(text, strlen(text), "r");
        wp_point point = {"report"};
        wp_error error;
        bool is_run = wp_point_parse(&point, stream, &error);
        fclose(stream);
        if (!is_run) {
            assert_contains(error.text, "report is no report");
            continue;
        }
        runs++;
        size_t size;
        stream = open_memstream(&printed, &size);
        wp_study_print(stream, &(wp_study){&point, 1, round % 2});
        fclose(stream);
        assert_false(strstr(printed, "nan") || strstr(printed, "inf") ||
                     point.factors.all.parallel > 1.01);
        free(printed);
    }
    assert_in_range(runs, 10, 4990);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_text_is_a_run_or_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
