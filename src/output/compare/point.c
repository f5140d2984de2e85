#include "output/compare/point.h"

#include "analysis/changes/later_steps.h"
#include "analysis/path_estimate.h"
#include "analysis/step_sums.h"
#include "analysis/whole_job.h"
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
    point->threads = point->size = point->useful_seconds = NAN;
    point->thread_seconds = (wp_ladder){0};
    forget_factors(point, WP_ALL_RUNTIMES);
    forget_factors(point, WP_RUNTIME_OPENMP);
}

static wp_point unknown_point(const char *name)
{
    wp_point point = {
        name, NAN, NAN, NAN, NAN, NAN, NAN, true, .profiled_joules = NAN, .followed_percent = 100};
    point.size = point.least_seconds = point.least_joules = NAN;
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

static void take_energy(wp_point *point, const wp_summary *first, const wp_summary *all)
{
    const wp_total_joules *total = &first->whole.joules;
    point->is_estimated = all->estimated_nodes || total->estimated > 0;
    const char *basis =
        first->whole.is_known ? wp_total_basis(&first->whole) : wp_energy_basis(first);
    point->is_partly_estimated = point->is_estimated && strcmp(basis, "estimated") != 0;
    point->is_apportioned = first->whole.is_apportioned;
    if (!point->is_complete) {
        point->least_joules = total->all;
        return;
    }
    point->joules = total->all;
    point->profiled_joules = wp_ladder_total(&all->joules);
    point->lacks_total = !first->whole.is_known;
    point->is_at_least = first->whole.at_least;
}

static void take_programs(wp_point *point, const wp_step_table *steps)
{
    wp_sentence programs = {0}, commands = {0};
    for (size_t i = 0; i < steps->rows.count; i++) {
        const char *command = steps->rows.items[i].command;
        char word[WP_TEXT_LIMIT];
        wp_copy_text(word, sizeof word, command);
        word[strcspn(word, " ")] = '\0';
        if (*word && !wp_list_holds(programs.text, ", ", basename(word)))
            wp_say(&programs, "%s%s", *programs.text ? ", " : "", basename(word));
        if (*command)
            wp_say(&commands, "%s%s", *commands.text ? "; " : "", command);
    }
    wp_copy_text(point->program, sizeof point->program, programs.text);
    wp_copy_text(point->command, sizeof point->command, commands.text);
}

static void take_figures(wp_point *point, const wp_summary *first)
{
    const wp_summary *all = wp_all_steps(first);
    point->has_results = true;
    point->is_complete = all->complete && !all->exit_status;
    point->ranks = (double)all->run.ranks;
    point->steps = first->steps.rows.count;
    point->other_runs = first->steps.other_runs;
    take_programs(point, &first->steps);
    /* The time and energy of a part of a run must not pass for an improvement. */
    if (point->is_complete)
        take_time(point, first, all);
    else if (first->has_time)
        point->least_seconds = fmin(wp_seconds((double)all->rungs.elapsed_ns),
                                    first->whole.is_known ? first->whole.seconds : NAN);
    if (point->is_complete ? all->has_energy : first->has_energy)
        take_energy(point, first, all);
    if (all->complete && all->has_factors) {
        point->factors = wp_ladder_factors(&all->thread_seconds);
        point->followed_percent = 100 * all->path.followed_share;
        point->uncertainty = wp_uncertainties_in_time(all);
        point->useful_seconds = wp_ladder_useful(&all->thread_seconds);
        point->thread_seconds = all->thread_seconds;
    }
    if (all->openmp_unobserved)
        forget_openmp(point);
}

typedef struct {
    wp_point *point;
    double thread_seconds, cpu_bound_seconds; /* the second of steps that waited for a CPU */
} step_survey;

/* The mean of a script's threads is no size: it moves when one step gets faster. */
static bool take_step(void *context, wp_summary *step)
{
    step_survey *all = context;
    if (!step->ranks.count)
        return true;
    double size = (double)step->threads.count * (double)step->run.ranks / (double)step->ranks.count;
    all->point->size = fmax(all->point->size, size);
    all->point->size_of_steps += size;
    all->thread_seconds += wp_ladder_total(&step->thread_seconds);
    if (step->cpu_wait.is_largest_loss)
        all->cpu_bound_seconds += wp_ladder_total(&step->thread_seconds);
    return true;
}

static bool load_results(wp_point *point, wp_error *error)
{
    wp_summary summary;
    step_survey steps = {point};
    bool loaded = wp_summary_load(&summary, point->name, error) && take_step(&steps, &summary) &&
                  wp_visit_later_steps(&summary, point->name, take_step, &steps, error);
    if (loaded)
        take_figures(point, &summary);
    point->waits_for_cpu = steps.cpu_bound_seconds > steps.thread_seconds / 2;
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
        point->is_apportioned = strcasestr(value, "apportioned");
        point->is_estimated = !point->is_apportioned && !strcasestr(value, "measured");
        point->is_partly_estimated = strcasestr(value, "partly");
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
    point->size = point->threads;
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

const char *wp_point_basis(const wp_point *point)
{
    if (!isfinite(point->joules) && !isfinite(point->least_joules))
        return NULL;
    if (point->is_estimated)
        return point->is_partly_estimated ? "partly estimated" : "estimated";
    return point->is_apportioned ? "apportioned" : "measured";
}

bool wp_points_joules_are_alike(const wp_point *one, const wp_point *other)
{
    return isfinite(one->joules) && isfinite(other->joules) && !one->is_at_least &&
           !other->is_at_least && strcmp(wp_point_basis(one), wp_point_basis(other)) == 0;
}

/* A text report has the joules of the profiled time, and results those of the whole job. */
bool wp_points_totals_are_alike(const wp_point *one, const wp_point *other)
{
    return wp_points_joules_are_alike(one, other) &&
           (one->lacks_total || one->has_results == other->has_results);
}

bool wp_points_have_one_size(const wp_point *one, const wp_point *other)
{
    /* Another step than the largest may be the one that is scaled. */
    if (one->steps > 1 && one->steps == other->steps && one->is_complete && other->is_complete &&
        one->size == other->size)
        return one->size_of_steps == other->size_of_steps;
    const wp_point *smaller = one->size < other->size ? one : other;
    bool is_open = isnan(one->size) || isnan(other->size) || !smaller->is_complete;
    return one->size == other->size || (is_open && one->ranks == other->ranks);
}
