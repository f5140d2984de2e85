#include "output/compare/json.h"
#include "output/compare/page.h"
#include "output/compare/text.h"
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
    wp_point earlier = {0};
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
        wp_point both[] = {earlier.name ? earlier : point, point};
        wp_study study = {both, 2, round % 2};
        wp_study_arrange(&study, round % 3);
        assert_true(wp_study_pair(&study, &error) && wp_study_print(stream, &study));
        wp_study_release(&study);
        earlier = point;
        fclose(stream);
        assert_false(strstr(printed, "nan") || strstr(printed, "inf") ||
                     point.factors.all.parallel > 1.01);
        free(printed);
    }
    assert_in_range(runs, 10, 4990);
}

/* Gives how many pieces of code have clearly changed. */
static size_t compare_stored(const char *before, const char *after)
{
    wp_point points[2];
    wp_error error;
    assert_true(wp_point_load(&points[0], before, &error) &&
                wp_point_load(&points[1], after, &error));
    wp_study study = {points, 2};
    wp_study_arrange(&study, true);
    assert_true(wp_study_pair(&study, &error));
    char *printed;
    size_t size, notable = 0;
    FILE *stream = open_memstream(&printed, &size);
    assert_true(wp_study_print(stream, &study));
    fclose(stream);
    assert_false(strstr(printed, " nan") || strstr(printed, " inf"));
    free(printed);
    json_t *json = wp_study_json(&study), *page = wp_study_page_data(&study);
    assert_true(json && page);
    json_decref(json);
    json_decref(page);
    for (wp_cost_kind kind = 0; study.pairs.count && kind < WP_COST_KINDS; kind++)
        notable += study.pairs.items->changes.tables[kind].notable_count;
    wp_study_release(&study);
    return notable;
}

TEST(stored_results_differ_from_each_other_and_not_from_themselves)
{
    const char *stored[] = {FIXTURES "/format-1", FIXTURES "/stacks-1", FIXTURES "/standing-1",
                            FIXTURES "/trace-1", FIXTURES "/whole-1"};
    size_t notable = 0;
    for (size_t i = 0; i < WP_COUNT_OF(stored); i++)
        for (size_t k = 0; k < WP_COUNT_OF(stored); k++)
            if (i == k)
                assert_int_equal(compare_stored(stored[i], stored[k]), 0);
            else
                notable += compare_stored(stored[i], stored[k]);
    assert_true(notable > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_is_a_run_or_is_refused),
        cmocka_unit_test(stored_results_differ_from_each_other_and_not_from_themselves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
