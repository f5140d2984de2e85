/* wattpath compare */
#include "cli/command.h"

#include "base/text.h"
#include "cli/printing/output.h"
#include "output/compare/study.h"
#include "output/html/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WEAK, JSON, HTML, MAX_TIME, MAX_ENERGY, MAX_EFFICIENCY_LOSS, SWITCH_COUNT };
enum { EXIT_REGRESSION = 3 };

static const wp_switch switches[] = {
    {"weak", "the work grows with the threads; by default it is the same in all runs"},
    {"json", "print the figures as JSON"},
    {"html", "write a page with plots, to a file that must not exist", "FILE"},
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

/* By how many percent the run is worse. NAN if that cannot be told. */
static double worsening(const wp_point *base, const wp_point *run, int which)
{
    if (which == MAX_TIME)
        return 100 * (run->seconds / base->seconds - 1);
    if (which == MAX_EFFICIENCY_LOSS)
        return 100 * (1 - run->factors.all.parallel / base->factors.all.parallel);
    bool comparable =
        base->is_estimated == run->is_estimated && !base->is_at_least && !run->is_at_least;
    return comparable ? 100 * (run->joules / base->joules - 1) : NAN;
}

/* A limit that cannot be checked is not met. */
static bool check_limit(const wp_study *study, int which, double limit)
{
    static const char *const subjects[] = {[MAX_TIME] = "time",
                                           [MAX_ENERGY] = "energy",
                                           [MAX_EFFICIENCY_LOSS] = "parallel efficiency"};
    bool met = true;
    for (const wp_point *run = study->points + 1;
         !isnan(limit) && run < study->points + study->count; run++) {
        double worse = worsening(study->points, run, which);
        if (isnan(worse))
            wp_complain("the %s of %.400s cannot be compared with that of %.400s", subjects[which],
                        run->name, study->points->name);
        else if (worse > limit)
            wp_complain("the %s of %.400s is %.1f%% worse than that of %.400s; the limit is %g%%",
                        subjects[which], run->name, worse, study->points->name, limit);
        met &= worse <= limit;
    }
    return met;
}

static bool write_text(FILE *stream, const void *study, wp_error *error)
{
    (void)error;
    wp_study_print(stream, study);
    return true;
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

static double size_of(const wp_point *run)
{
    if (!run->is_complete)
        return INFINITY;
    return isnan(run->threads) ? run->ranks : run->threads;
}

/* By size, and otherwise as given. */
static void insert_by_size(wp_point *points, size_t index)
{
    wp_point moved = points[index];
    for (; index > 0 && size_of(&points[index - 1]) > size_of(&moved); index--)
        points[index] = points[index - 1];
    points[index] = moved;
}

static int compare(wp_arguments *arguments)
{
    bool has_limits = arguments->switches >> MAX_TIME;
    if (arguments->operand_count < 1 + has_limits)
        wp_refuse(WP_EXIT_REFUSED, "compare needs %s: wattpath compare %s",
                  has_limits ? "a baseline and another run" : "runs", wp_compare_command.usage);
    if (has(arguments, JSON) && has(arguments, HTML))
        wp_refuse(WP_EXIT_REFUSED, "compare writes either --json or --html");
    double limits[SWITCH_COUNT];
    for (int which = MAX_TIME; which < SWITCH_COUNT; which++)
        limits[which] = percent(arguments, which);
    wp_point *points = calloc((size_t)arguments->operand_count, sizeof *points);
    wp_study study = {points, (size_t)arguments->operand_count, has(arguments, WEAK)};
    wp_error error = {"out of memory"};
    for (size_t i = 0; i < study.count; i++) {
        if (!points || !wp_point_load(&points[i], arguments->operands[i], &error))
            wp_refuse(WP_EXIT_FAILURE, "%s", error.text);
        if (points[i].other_runs)
            wp_complain("%.800s also holds jobs of other runs, which are left out; name one as in "
                        "DIR/job-2",
                        points[i].name);
        if (points[i].is_complete && isnan(points[i].threads))
            wp_complain("OpenMP was not observed in %.800s, so its threads are not known",
                        points[i].name);
        if (!has_limits)
            insert_by_size(points, i);
    }
    if (wp_points_agree_on_span(points, study.count))
        wp_complain("some results are too old to hold a total, so all joules are those of the "
                    "threads while profiled");
    if (!wp_write_output(has(arguments, HTML) ? arguments->values[HTML] : "-",
                         has(arguments, HTML)   ? write_page
                         : has(arguments, JSON) ? write_json
                                                : write_text,
                         &study, &error))
        wp_refuse(WP_EXIT_FAILURE, "%s", error.text);
    if (wp_study_mixes_energy(&study))
        wp_complain(
            "some runs have measured energy and others estimated; do not compare their joules");
    bool met = true;
    for (int which = MAX_TIME; which < SWITCH_COUNT; which++)
        met &= check_limit(&study, which, limits[which]);
    free(points);
    return met ? 0 : EXIT_REGRESSION;
}

const wp_command wp_compare_command = {
    .name = "compare",
    .usage = "[OPTION...] (DIR | OTF-CPT-FILE)...",
    .purpose = "Compare runs: a scaling study, or a check against a baseline",
    .switches = switches,
    .main = compare,
};
