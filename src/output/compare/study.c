#include "output/compare/study.h"

#include "analysis/path_estimate.h"
#include "analysis/safe_text.h"
#include "analysis/words.h"
#include "output/json/values.h"

#include <limits.h>
#include <math.h>

typedef enum { COUNT, FACTOR, UNCERTAINTY, RATIO, SECONDS, JOULES, JOULE_SECONDS } unit;

static const struct {
    const char *key, *label;
    unit unit;
} rows[] = {
    {"ranks", "Ranks", COUNT},
    {"threads", "Threads", COUNT},
    {"seconds", "Time", SECONDS},
    {"speedup", "Speed-up", RATIO},
    {"global", "Global efficiency", FACTOR},
    {"parallel", "  Parallel efficiency", FACTOR},
    {"load_balance", "    Load balance", FACTOR},
    {"communication", "    Communication", FACTOR},
    {"serialisation", "      Serialisation", FACTOR},
    {"serialisation_uncertainty", "        estimated, +-", UNCERTAINTY},
    {"transfer", "      Transfer", FACTOR},
    {"transfer_uncertainty", "        estimated, +-", UNCERTAINTY},
    {"mpi_parallel", "    MPI alone", FACTOR},
    {"mpi_parallel_uncertainty", "      estimated, +-", UNCERTAINTY},
    {"openmp_parallel", "    OpenMP alone", FACTOR},
    {"openmp_parallel_uncertainty", "      estimated, +-", UNCERTAINTY},
    {"computation_scalability", "  Computation scalability", FACTOR},
    {"joules", "Energy to solution", JOULES},
    {"energy_delay", "Energy-delay product", JOULE_SECONDS},
};

enum { ROW_COUNT = WP_COUNT_OF(rows), LABEL_COLUMNS = 26, RUN_COLUMNS = 13, RUNS_ACROSS = 4 };

typedef struct {
    double of_row[ROW_COUNT];
} column;

static double if_known(double factor, double figure)
{
    return isfinite(factor) ? figure : NAN;
}

static column column_of(const wp_study *study, size_t index)
{
    const wp_point *base = study->points, *run = &study->points[index];
    const wp_factors *all = &run->factors.all;
    double work = study->is_weak ? run->threads / base->threads : 1;
    double scalability = work * base->useful_seconds / run->useful_seconds;
    const wp_factor_tree *uncertainty = &run->uncertainty;
    double mpi = run->factors.mpi.parallel, openmp = run->factors.openmp.parallel;
    return (column){{run->ranks, run->threads, run->seconds, work * base->seconds / run->seconds,
                     all->parallel * scalability, all->parallel, all->load_balance,
                     all->communication, all->serialisation,
                     if_known(all->serialisation, uncertainty->all.serialisation), all->transfer,
                     if_known(all->transfer, uncertainty->all.transfer), mpi,
                     if_known(mpi, uncertainty->mpi.parallel), openmp,
                     if_known(openmp, uncertainty->openmp.parallel), scalability, run->joules,
                     run->joules * run->seconds}};
}

static wp_figure say(double value, unit kind)
{
    wp_figure figure = {"-"};
    if (!isfinite(value) || (kind == UNCERTAINTY && value == 0))
        return figure;
    if (kind >= SECONDS)
        return kind == SECONDS ? wp_say_seconds(value)
                               : wp_say_amount(value, kind == JOULES ? "J" : "Js");
    snprintf(figure.text, sizeof figure.text, "%.*f",
             kind == COUNT   ? 0
             : kind == RATIO ? 2
                             : 3,
             value);
    return figure;
}

static const char *basis_of(const wp_point *run)
{
    if (!run->is_complete)
        return "incomplete";
    if (!isfinite(run->joules))
        return "-";
    if (run->is_at_least)
        return run->is_estimated ? "est., >=" : "at least";
    return run->is_estimated ? "estimated" : "measured";
}

/* NAN for a run without factors. */
static double followed_share(const wp_point *run)
{
    double share = run->followed_percent <= 100 ? run->followed_percent / 100 : NAN;
    return if_known(fmax(run->factors.all.parallel, run->factors.mpi.parallel), share);
}

static wp_sentence say_path(const wp_point *run)
{
    double share = followed_share(run);
    wp_sentence words = {0};
    if (share < 1)
        wp_say(&words, "est., %s%%", wp_say_followed(share).text);
    else
        wp_say(&words, "%s", isnan(share) ? "-" : "all");
    return words;
}

static bool has_estimated_path(const wp_study *study)
{
    for (size_t i = 0; i < study->count; i++)
        if (followed_share(&study->points[i]) < 1)
            return true;
    return false;
}

static bool is_shown(const wp_study *study, size_t row)
{
    bool shown = rows[row].unit != UNCERTAINTY;
    for (size_t i = 0; !shown && i < study->count; i++)
        shown = column_of(study, i).of_row[row] > 0;
    return shown;
}

static void print_block(FILE *stream, const wp_study *study, size_t first, size_t end)
{
    fprintf(stream, "\n%-*s", LABEL_COLUMNS, "Run");
    for (size_t i = first; i < end; i++)
        fprintf(stream, "%*zu", RUN_COLUMNS, i + 1);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        if (!is_shown(study, row))
            continue;
        fprintf(stream, "\n%-*s", LABEL_COLUMNS, rows[row].label);
        for (size_t i = first; i < end; i++)
            fprintf(stream, "%*s", RUN_COLUMNS,
                    say(column_of(study, i).of_row[row], rows[row].unit).text);
    }
    if (has_estimated_path(study)) {
        fprintf(stream, "\n%-*s", LABEL_COLUMNS, "Critical path followed");
        for (size_t i = first; i < end; i++)
            fprintf(stream, " %*s", RUN_COLUMNS - 1, say_path(&study->points[i]).text);
    }
    fprintf(stream, "\n%-*s", LABEL_COLUMNS, "Energy is");
    for (size_t i = first; i < end; i++)
        fprintf(stream, "%*s", RUN_COLUMNS, basis_of(&study->points[i]));
    fputc('\n', stream);
}

void wp_study_print(FILE *stream, const wp_study *study)
{
    fprintf(stream, "%s scaling, against run 1\n", study->is_weak ? "Weak" : "Strong");
    for (size_t i = 0; i < study->count; i++) {
        fprintf(stream, "%3zu  ", i + 1);
        wp_print_within(stream, study->points[i].name, PATH_MAX);
        fputc('\n', stream);
    }
    for (size_t first = 0; first < study->count; first += RUNS_ACROSS)
        print_block(stream, study, first, WP_MIN(first + RUNS_ACROSS, study->count));
}

bool wp_study_mixes_energy(const wp_study *study)
{
    bool seen[2] = {false};
    for (size_t i = 0; i < study->count; i++)
        seen[study->points[i].is_estimated] |= isfinite(study->points[i].joules);
    return seen[0] && seen[1];
}

json_t *wp_study_json(const wp_study *study)
{
    json_t *runs = json_array();
    for (size_t i = 0; i < study->count; i++) {
        const wp_point *point = &study->points[i];
        char *name = wp_safe_text(point->name, WP_TEXT_VALID);
        json_t *run = json_pack("{ss sb}", "name", name, "complete", point->is_complete);
        free(name);
        column figures = column_of(study, i);
        for (size_t row = 0; row < ROW_COUNT; row++)
            run = put(run, rows[row].key,
                      real_if(isfinite(figures.of_row[row]), figures.of_row[row]));
        run = put(run, "followed_share",
                  real_if(isfinite(followed_share(point)), followed_share(point)));
        run = put(run, "measured", flag_if(isfinite(point->joules), !point->is_estimated));
        runs = append(runs,
                      put(run, "at_least", flag_if(isfinite(point->joules), point->is_at_least)));
    }
    return json_pack("{si ss sb so}", "format", 1, "scaling", study->is_weak ? "weak" : "strong",
                     "mixes_energy", wp_study_mixes_energy(study), "runs", runs);
}
