#include "output/compare/figures.h"

#include "analysis/causes.h"
#include "analysis/path_estimate.h"
#include "base/text.h"

#include <math.h>

static double if_known(double factor, double figure)
{
    return isfinite(factor) ? figure : NAN;
}

double wp_followed_share(const wp_point *run)
{
    double share = run->followed_percent <= 100 ? run->followed_percent / 100 : NAN;
    return if_known(fmax(run->factors.all.parallel, run->factors.mpi.parallel), share);
}

double wp_ideal_speedup(const wp_study *study, const wp_point *run)
{
    return (run->is_complete ? run->threads : run->size) / study->points->threads;
}

double wp_ideal_seconds(const wp_study *study, const wp_point *run)
{
    return study->points->seconds / (study->is_weak ? 1 : wp_ideal_speedup(study, run));
}

static void add(wp_column *figures, wp_cell added)
{
    figures->cells[figures->count++] = added;
}

static void add_factor(wp_column *figures, const wp_point *run, const wp_factor_row *row, int depth)
{
    wp_cell factor = {.depth = row->depth + depth + (row->runtime != WP_ALL_RUNTIMES),
                      WP_CELL_FACTOR,
                      run->factors.of[row->runtime][row->factor]};
    wp_copy_text(factor.key, sizeof factor.key, row->key);
    wp_copy_text(factor.label, sizeof factor.label, row->label);
    add(figures, factor);
    wp_cell uncertainty = {"", "estimated, +-", factor.depth + 1, WP_CELL_UNCERTAINTY,
                           if_known(factor.value, run->uncertainty.of[row->runtime][row->factor])};
    snprintf(uncertainty.key, sizeof uncertainty.key, "%s_uncertainty", row->key);
    if (wp_loss_can_be_estimated(row->causes))
        add(figures, uncertainty);
}

static void add_energy(wp_column *all, const wp_point *run)
{
    double delay = run->joules * (run->lacks_total ? run->seconds : run->whole_seconds);
    add(all, (wp_cell){"joules", "Energy to solution", 0, WP_CELL_JOULES, run->joules,
                       .is_at_least = run->is_at_least || !run->is_complete,
                       run->is_complete ? run->joules : run->least_joules});
    add(all, (wp_cell){"energy_delay", "Energy-delay product", 0, WP_CELL_JOULE_SECONDS, delay,
                       .is_at_least = run->is_at_least, delay});
}

wp_column wp_column_of(const wp_study *study, const wp_point *run)
{
    const wp_point *base = study->points;
    double work = wp_study_work(study, run);
    double scalability = work * base->useful_seconds / run->useful_seconds;
    wp_column all = {0};
    add(&all, (wp_cell){"ranks", "Ranks", 0, WP_CELL_COUNT, run->ranks});
    add(&all, (wp_cell){"threads", "Threads", 0, WP_CELL_COUNT, run->threads});
    add(&all, (wp_cell){"seconds", "Time", 0, WP_CELL_SECONDS, run->seconds,
                        .is_at_least = !run->is_complete, run->least_seconds});
    add(&all,
        (wp_cell){"speedup", "Speed-up", 0, WP_CELL_RATIO, work * base->seconds / run->seconds});
    add(&all, (wp_cell){"ideal_speedup", "Ideal speed-up", 0, WP_CELL_RATIO,
                        wp_ideal_speedup(study, run), true});
    add(&all, (wp_cell){"global", "Global efficiency", 0, WP_CELL_FACTOR,
                        run->factors.all.parallel * scalability, true});
    wp_factor_rows rows = wp_list_factors(false, true);
    for (size_t i = 0; i < rows.count; i++)
        add_factor(&all, run, &rows.items[i], study->is_scaling);
    add(&all, (wp_cell){"computation_scalability", "Computation scalability", 1, WP_CELL_FACTOR,
                        scalability, true});
    add(&all, (wp_cell){"whole_seconds", "Time of the whole job", 0, WP_CELL_SECONDS,
                        run->whole_seconds});
    add_energy(&all, run);
    return all;
}
