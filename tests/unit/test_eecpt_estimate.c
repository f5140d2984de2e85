/* libEECPT's report of a run whose critical path is estimated, and what compare reads from it. */
#include "unit.h"

#include "base/clock.h"
#include "compat/eecpt/gather.h"
#include "compat/eecpt/report.h"
#include "output/compare/point.h"
#include "settings/settings.h"

/* One rank, of two threads. Its path is 8 +- 0.5 s, between a most useful time of 6 s and 10 s. */
static void gather_run(wp_summary *summary)
{
    const int64_t s = WP_NS_PER_S;
    const wp_record records[] = {
        {WP_RECORD_NODE, .node = {0, "n0"}},
        {WP_RECORD_RANK, .rank = {0, true, 10 * s, 7 * s, 8 * s, 9 * s}},
        {WP_RECORD_ESTIMATE, .estimate = {s, s / 2}},
        {WP_RECORD_THREAD, .thread = {6 * s}},
        {WP_RECORD_THREAD, .thread = {6 * s}},
    };
    wp_writer file;
    wp_writer_begin(&file, 1);
    for (size_t i = 0; i < WP_COUNT_OF(records); i++)
        wp_write(&file, &records[i]);
    require(wp_writer_finish(&file));
    wp_record run = {WP_RECORD_RUN, .run = {"", "MPI", 0, 1, 1, WP_MEASURE_EFFICIENCY, true}};
    wp_error error;
    require(wp_summary_add(summary, &run, &error));
    require(wp_eecpt_gather(&(wp_group){.size = 1}, &file, summary, &error));
    require(wp_summary_finish(summary, &error));
    free(file.data);
}

static char *report_with(const wp_eecpt_options *options)
{
    wp_summary summary = {0};
    gather_run(&summary);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    require(stream);
    wp_eecpt_print_report(stream, &(wp_eecpt_report){&summary, options});
    fclose(stream);
    wp_summary_release(&summary);
    return text;
}

TEST(the_factors_keep_their_lines_and_the_estimate_gets_its_own)
{
    char *text = report_with(&(wp_eecpt_options){.metric_factor = 1});
    assert_contains(text, "\n    Serialisation Efficiency:        0.750\n"
                          "    Transfer Efficiency:             0.800\n");
    assert_contains(text, "=> Critical path:                estimated\n"
                          "=> Path followed (in %):         10\n"
                          "=> Path uncertainty (in s):       0.500\n");
    assert_contains(text, "-----\n=> Uncertainty of estimated serialisation (time):  0.050\n"
                          "=> Uncertainty of estimated transfer (time):  0.050\n");
    assert_contains(text, "Note: Serialisation and transfer are estimated");
    free(text);
}

TEST(compare_reads_the_estimate_back_at_any_scale)
{
    char *text = report_with(&(wp_eecpt_options){.metric_factor = 100});
    FILE *stream = fmemopen(text, strlen(text), "r");
    wp_point point = {"report"};
    require(stream && wp_point_parse(&point, stream, &(wp_error){""}));
    assert_near(point.followed_percent, 10, 1e-9);
    assert_near(point.factors.all.serialisation, 0.75, 1e-5);
    assert_near(point.uncertainty.all.serialisation, 6 / 7.5 - 6 / 8.0, 1e-5);
    assert_near(point.uncertainty.all.transfer, 0.05, 1e-5);
    assert_near(point.uncertainty.mpi.parallel, 7 / 7.5 - 7 / 9.0, 1e-5);
    fclose(stream);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_factors_keep_their_lines_and_the_estimate_gets_its_own),
        cmocka_unit_test(compare_reads_the_estimate_back_at_any_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
