#include "output/compare/point.h"

#include "analysis/path_estimate.h"
#include "analysis/step_sums.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/results/directory.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { TEXT_LIMIT = 256 << 20 };

static void forget_factors(wp_point *point, wp_runtime runtime)
{
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++)
        point->factors.of[runtime][factor] = NAN;
}

static void forget_openmp(wp_point *point)
{
    point->threads = point->useful_seconds = NAN;
    forget_factors(point, WP_ALL_RUNTIMES);
    forget_factors(point, WP_RUNTIME_OPENMP);
}

static wp_point unknown_point(const char *name)
{
    wp_point point = {
        name, NAN, NAN, NAN, NAN, NAN, NAN, true, .profiled_joules = NAN, .followed_percent = 100};
    for (wp_runtime runtime = 0; runtime < WP_RUNTIME_COUNT; runtime++)
        forget_factors(&point, runtime);
    return point;
}

/* Steps that run side by side have each other's time too. Threads are the mean over the time. */
static void take_time(wp_point *point, const wp_summary *first, const wp_summary *all)
{
    point->seconds = wp_seconds((double)all->rungs.elapsed_ns);
    point->whole_seconds = first->whole.is_known ? first->whole.seconds : NAN;
    point->threads = (double)first->threads.count;
    if (all == first || point->seconds <= 0)
        return;
    point->seconds = fmin(point->seconds, point->whole_seconds);
    point->threads = wp_ladder_total(&all->thread_seconds) / point->seconds;
    /* Equal sizes must stay equal, to be ordered as they were given. */
    point->threads = round(100 * point->threads) / 100;
}

static void take_figures(wp_point *point, const wp_summary *first)
{
    const wp_summary *all = wp_all_steps(first);
    point->is_complete = all->complete && !all->exit_status;
    point->ranks = (double)all->run.ranks;
    point->steps = first->steps.rows.count;
    point->other_runs = first->steps.other_runs;
    /* The time and energy of a part of a run must not pass for an improvement. */
    if (point->is_complete)
        take_time(point, first, all);
    if (point->is_complete && all->has_energy) {
        point->joules = first->whole.joules.all;
        point->profiled_joules = wp_ladder_total(&all->joules);
        point->lacks_total = !first->whole.is_known;
        point->is_estimated = all->estimated_nodes || first->whole.joules.estimated > 0;
        point->is_at_least = first->whole.at_least;
        point->is_apportioned = first->whole.is_apportioned;
    }
    if (all->complete && all->has_factors) {
        point->factors = wp_ladder_factors(&all->thread_seconds);
        point->followed_percent = 100 * all->path.followed_share;
        point->uncertainty = wp_uncertainties_in_time(all);
        point->useful_seconds = wp_ladder_useful(&all->thread_seconds);
    }
    if (all->openmp_unobserved)
        forget_openmp(point);
}

static bool load_results(wp_point *point, wp_error *error)
{
    wp_summary summary;
    bool loaded = wp_summary_load(&summary, point->name, error);
    if (loaded)
        take_figures(point, &summary);
    wp_summary_release(&summary);
    return loaded;
}

/* Which lines are the report's. The program's own output may stand around it. */
typedef struct {
    bool in_factors, misses_openmp;
} text_state;

#define UNCERTAINTY_OF(factor) "Uncertainty of estimated " factor " (time)"

/* A later line wins: EE-CPT's factors of time follow those of energy. */
static void parse_line(wp_point *point, text_state *state, char *line)
{
    enum { TOTAL_COUNT = 10 };
    const struct {
        const char *label;
        double *figure;
    } labels[] = {{"Number of processes", &point->ranks},
                  {"Number of threads", &point->threads},
                  {"Average Computation (in s)", &point->useful_seconds},
                  {"Total runtime (in s)", &point->seconds},
                  {"Total energy (in J)", &point->joules},
                  {"Path followed (in %)", &point->followed_percent},
                  {UNCERTAINTY_OF("serialisation"), &point->uncertainty.all.serialisation},
                  {UNCERTAINTY_OF("transfer"), &point->uncertainty.all.transfer},
                  {UNCERTAINTY_OF("MPI alone"), &point->uncertainty.mpi.parallel},
                  {UNCERTAINTY_OF("OpenMP alone"), &point->uncertainty.openmp.parallel},
                  {"Parallel Efficiency", &point->factors.all.parallel},
                  {"Load Balance", &point->factors.all.load_balance},
                  {"Communication Efficiency", &point->factors.all.communication},
                  {"Serialisation Efficiency", &point->factors.all.serialisation},
                  {"Transfer Efficiency", &point->factors.all.transfer},
                  {"MPI Parallel Efficiency", &point->factors.mpi.parallel},
                  {"OMP Parallel Efficiency", &point->factors.openmp.parallel}};
    if (strstr(line, "-----"))
        state->in_factors = strcasestr(line, "POP metrics");
    bool is_total = strstr(line, "=>");
    char *colon = strrchr(line, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *label = wp_trim(line + strspn(line, "\xef\xbb\xbf=> \t")), *value = colon + 1;
    for (size_t i = 0; i < WP_COUNT_OF(labels); i++)
        if ((i < TOTAL_COUNT ? is_total : state->in_factors) &&
            strcasecmp(label, labels[i].label) == 0 &&
            (!wp_parse_number(value, labels[i].figure) || *labels[i].figure < 0 ||
             *labels[i].figure > 1e30))
            *labels[i].figure = NAN;
    if (is_total && strcasecmp(label, "Energy") == 0) {
        point->is_estimated = !strcasestr(value, "measured");
        point->is_at_least = strcasestr(value, "gaps");
    }
    state->misses_openmp |= is_total && strcasecmp(label, "OpenMP") == 0;
}

/* Under metric_factor they are all multiples, which the product of two gives away. */
static double scale_of(const wp_factors *all)
{
    double scale = all->load_balance * all->communication / all->parallel;
    return scale >= 1.5 && isfinite(scale) ? pow(10, round(log10(scale))) : 1;
}

static void remove_scale(wp_factor_tree *tree, double scale)
{
    WP_EACH_FACTOR (runtime, factor) {
        double value = tree->of[runtime][factor] / scale;
        tree->of[runtime][factor] = value <= 1.01 ? value : NAN;
    }
}

bool wp_point_parse(wp_point *point, FILE *stream, wp_error *error)
{
    *point = unknown_point(point->name);
    size_t size = 0;
    text_state state = {0};
    for (char line[512]; fgets(line, sizeof line, stream); parse_line(point, &state, line))
        if ((size += WP_MAX(strlen(line), 16)) > TEXT_LIMIT)
            return wp_fail(error, "%.900s is too long for a report of OTF-CPT", point->name);
    const char *missing = !(point->ranks >= 1)     ? "Number of processes"
                          : !(point->threads >= 1) ? "Number of threads"
                          : !(point->seconds > 0)  ? "Total runtime (in s)"
                                                   : NULL;
    if (missing)
        return wp_fail(error, "%.800s is no report of OTF-CPT or EE-CPT: it has no number for '%s'",
                       point->name, missing);
    point->useful_seconds *= point->threads;
    double scale = scale_of(&point->factors.all);
    remove_scale(&point->factors, scale);
    remove_scale(&point->uncertainty, scale);
    if (state.misses_openmp)
        forget_openmp(point);
    return true;
}

bool wp_point_load(wp_point *point, const char *path, wp_error *error)
{
    *point = unknown_point(path);
    struct stat status;
    char base[PATH_MAX];
    if (stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : wp_first_step_alone(base, path))
        return load_results(point, error);
    FILE *stream = fopen(path, "r");
    if (!stream)
        return wp_fail(error, "cannot read %.900s: %s", path, strerror(errno));
    bool parsed = wp_point_parse(point, stream, error);
    fclose(stream);
    return parsed;
}

bool wp_points_agree_on_span(wp_point *points, size_t count)
{
    bool lacks_total = false, has_total = false;
    for (size_t i = 0; i < count; i++) {
        lacks_total |= points[i].lacks_total;
        has_total |= !points[i].lacks_total && isfinite(points[i].joules);
    }
    for (size_t i = 0; lacks_total && i < count; i++) {
        points[i].joules = points[i].profiled_joules;
        points[i].lacks_total = true;
    }
    return lacks_total && has_total;
}
