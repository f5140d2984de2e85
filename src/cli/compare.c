/* wattpath compare */
#include "cli/command.h"

#include "base/text.h"
#include "cli/printing/output.h"
#include "output/compare/check.h"
#include "output/compare/json.h"
#include "output/compare/page.h"
#include "output/compare/text.h"
#include "output/html/page.h"
#include "output/layout/screen.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The limits come last, one for each wp_check. */
enum { WEAK, JSON, HTML, FIRST_LIMIT };
enum { EXIT_REGRESSION = 3 };

static const wp_switch switches[] = {
    {"weak", "the work grows with the threads; by default it is the same in all runs"},
    {"json", "print the figures as JSON"},
    {"html", "write a page with plots or a flame graph, to a file that must not exist", "FILE"},
    {"max-time", "exit with 3 if a run takes this much longer than the first", "PERCENT"},
    {"max-energy", "the same for its energy", "PERCENT"},
    {"max-efficiency-loss", "the same for a fall in its parallel efficiency", "PERCENT"},
    {0}};

static bool has(const wp_arguments *arguments, int which)
{
    return arguments->switches & (1U << which);
}

/* NAN if it is not given. */
static double percent(const wp_arguments *arguments, int which)
{
    char copy[64], *text = copy;
    double value;
    if (!has(arguments, which))
        return NAN;
    wp_copy_text(copy, sizeof copy, arguments->values[which]);
    text = wp_trim(text);
    if (*text && text[strlen(text) - 1] == '%')
        text[strlen(text) - 1] = '\0';
    if (!wp_parse_number(text, &value) || value < 0)
        wp_refuse(WP_EXIT_REFUSED, "--%s %.100s: expected a percentage, such as 5%%",
                  switches[which].name, arguments->values[which]);
    return value;
}

static bool meets_limits(const wp_study *study, const double limits[WP_CHECKS])
{
    bool met = true;
    for (wp_check check = 0; check < WP_CHECKS; check++)
        for (size_t i = 1; !isnan(limits[check]) && i < study->count; i++) {
            wp_sentence fault =
                wp_check_limit(study->points, &study->points[i], check, limits[check]);
            if (*fault.text)
                wp_complain("%s", fault.text);
            met &= !*fault.text;
        }
    return met;
}

static bool write_text(FILE *stream, const void *study, wp_error *error)
{
    wp_fit_screen_to(stream);
    return wp_study_print(stream, study) || wp_fail(error, "out of memory");
}

static bool write_json(FILE *stream, const void *study, wp_error *error)
{
    return wp_write_json(stream, wp_study_json(study), error);
}

static bool write_page(FILE *stream, const void *study, wp_error *error)
{
    return wp_page_write(stream, WP_PAGE_COMPARISON, wp_study_page_data(study)) ||
           wp_fail(error, "out of memory");
}

static wp_point *load_runs(const wp_arguments *arguments)
{
    size_t count = (size_t)arguments->operand_count;
    wp_point *points = calloc(count, sizeof *points);
    wp_error error = {"out of memory"};
    for (size_t i = 0; i < count; i++) {
        if (!points || !wp_point_load(&points[i], arguments->operands[i], &error))
            wp_refuse(WP_EXIT_FAILURE, "%s", error.text);
        if (points[i].other_runs)
            wp_complain("%.800s also holds jobs of other runs, which are left out; name one as in "
                        "DIR/job-2",
                        points[i].name);
        if (points[i].is_complete && isnan(points[i].threads))
            wp_complain("OpenMP was not observed in %.800s, so its threads are not known",
                        points[i].name);
    }
    if (wp_points_agree_on_span(points, count))
        wp_complain("some results are too old to hold a total, so all joules are those of the "
                    "threads while profiled");
    return points;
}

static bool write_study(const wp_arguments *arguments, const wp_study *study, wp_error *error)
{
    if (has(arguments, HTML))
        return wp_write_output(arguments->values[HTML], write_page, study, error);
    return wp_write_output("-", has(arguments, JSON) ? write_json : write_text, study, error);
}

static int compare(wp_arguments *arguments)
{
    bool has_limits = arguments->switches >> FIRST_LIMIT;
    if (arguments->operand_count < 1 + has_limits)
        wp_refuse(WP_EXIT_REFUSED, "compare needs %s: wattpath compare %s",
                  has_limits ? "a baseline and another run" : "runs", wp_compare_command.usage);
    if (has(arguments, JSON) && has(arguments, HTML))
        wp_refuse(WP_EXIT_REFUSED, "compare writes either --json or --html");
    double limits[WP_CHECKS];
    for (int check = 0; check < WP_CHECKS; check++)
        limits[check] = percent(arguments, FIRST_LIMIT + check);
    wp_study study = {load_runs(arguments), (size_t)arguments->operand_count, has(arguments, WEAK)};
    wp_study_arrange(&study, has_limits);
    wp_error error;
    if (!wp_study_pair(&study, &error) || !write_study(arguments, &study, &error))
        wp_refuse(WP_EXIT_FAILURE, "%s", error.text);
    if (wp_study_mixes_energy(&study))
        wp_complain(
            "some runs have measured energy and others estimated; do not compare their joules");
    bool met = meets_limits(&study, limits);
    wp_study_release(&study);
    free(study.points);
    return met ? 0 : EXIT_REGRESSION;
}

const wp_command wp_compare_command = {
    .name = "compare",
    .usage = "[OPTION...] (DIR | OTF-CPT-FILE)...",
    .purpose = "Compare runs: a before and after, a scaling study, or a check in CI",
    .switches = switches,
    .main = compare,
};
