#include "compare/point.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/summary.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { TEXT_LIMIT = 256 << 20 };

#define UNKNOWN_FACTORS ((wp_factors){NAN, NAN, NAN, NAN, NAN})

static wp_point unknown_point(const char *name)
{
    return (wp_point){
        name, NAN, NAN,  NAN,
        NAN,  NAN, true, .factors = {UNKNOWN_FACTORS, UNKNOWN_FACTORS, UNKNOWN_FACTORS}};
}

static bool load_results(wp_point *point, wp_error *error)
{
    wp_summary summary;
    bool loaded = wp_summary_load(&summary, point->name, error);
    point->is_complete = summary.complete;
    point->ranks = (double)summary.run.ranks;
    /* The time and energy of a part of a run must not pass for an improvement. */
    if (loaded && summary.complete) {
        point->threads = (double)summary.threads.count;
        point->seconds = wp_seconds((double)summary.rungs.elapsed_ns);
        point->joules = summary.has_energy ? wp_ladder_total(&summary.joules) : NAN;
        point->is_estimated = summary.estimated_nodes;
        point->is_at_least = summary.has_energy && summary.energy_at_least;
    }
    if (loaded && summary.has_factors) {
        point->factors = wp_ladder_factors(&summary.thread_seconds);
        if (summary.openmp_unobserved)
            point->factors.all = point->factors.openmp = UNKNOWN_FACTORS;
        else
            point->useful_seconds = wp_ladder_useful(&summary.thread_seconds);
    }
    wp_summary_release(&summary);
    return loaded;
}

/* A later line wins: EE-CPT's factors of time follow those of energy. */
static void parse_line(wp_point *point, char *line)
{
    const struct {
        const char *label;
        double *figure;
    } labels[] = {{"Number of processes", &point->ranks},
                  {"Number of threads", &point->threads},
                  {"Average Computation (in s)", &point->useful_seconds},
                  {"Total runtime (in s)", &point->seconds},
                  {"Total energy (in J)", &point->joules},
                  {"Parallel Efficiency", &point->factors.all.parallel},
                  {"Load Balance", &point->factors.all.load_balance},
                  {"Communication Efficiency", &point->factors.all.communication},
                  {"Serialisation Efficiency", &point->factors.all.serialisation},
                  {"Transfer Efficiency", &point->factors.all.transfer},
                  {"MPI Parallel Efficiency", &point->factors.mpi.parallel},
                  {"OMP Parallel Efficiency", &point->factors.openmp.parallel}};
    char *colon = strrchr(line, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *label = wp_trim(line + strspn(line, "\xef\xbb\xbf=> \t")), *value = colon + 1;
    for (size_t i = 0; i < WP_COUNT_OF(labels); i++)
        if (strcasecmp(label, labels[i].label) == 0 &&
            (!wp_parse_number(value, labels[i].figure) || *labels[i].figure < 0 ||
             *labels[i].figure > 1e30))
            *labels[i].figure = NAN;
    if (strcasecmp(label, "Energy") == 0) {
        point->is_estimated = strstr(value, "estimated");
        point->is_at_least = strstr(value, "at least");
    }
}

/* Under metric_factor they are all multiples, which the product of two gives away. */
static void remove_scale(wp_factor_tree *tree)
{
    double scale = tree->all.load_balance * tree->all.communication / tree->all.parallel;
    scale = scale >= 1.5 && isfinite(scale) ? pow(10, round(log10(scale))) : 1;
    double *factors[] = {&tree->all.parallel,      &tree->all.load_balance,
                         &tree->all.communication, &tree->all.serialisation,
                         &tree->all.transfer,      &tree->mpi.parallel,
                         &tree->openmp.parallel};
    for (size_t i = 0; i < WP_COUNT_OF(factors); i++)
        *factors[i] = *factors[i] / scale <= 1.01 ? *factors[i] / scale : NAN;
}

bool wp_point_parse(wp_point *point, FILE *stream, wp_error *error)
{
    *point = unknown_point(point->name);
    size_t size = 0;
    for (char line[512]; fgets(line, sizeof line, stream); parse_line(point, line))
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
    remove_scale(&point->factors);
    return true;
}

bool wp_point_load(wp_point *point, const char *path, wp_error *error)
{
    *point = unknown_point(path);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return load_results(point, error);
    FILE *stream = fopen(path, "r");
    if (!stream)
        return wp_fail(error, "cannot read %.900s: %s", path, strerror(errno));
    bool parsed = wp_point_parse(point, stream, error);
    fclose(stream);
    return parsed;
}
