#include "analysis/step_sums.h"

#include "analysis/causes.h"
#include "analysis/parts/lists.h"
#include "base/clock.h"

#include <math.h>

static double lost(const wp_summary *step, const wp_ladder *ladder, bool is_known)
{
    wp_runtime runtime = step->openmp_unobserved ? WP_RUNTIME_MPI : WP_ALL_RUNTIMES;
    return is_known ? wp_ladder_losses(ladder, wp_causes_of(runtime, WP_FACTOR_PARALLEL)) : NAN;
}

static wp_step_row row_of(wp_names *names, int number, const wp_summary *step)
{
    if (!step)
        return (wp_step_row){number,
                             "",
                             "",
                             true,
                             .parallel_efficiency = NAN,
                             NAN,
                             NAN,
                             NAN,
                             .largest_loss = WP_CAUSE_COUNT};
    wp_factor_tree factors = wp_ladder_factors(&step->thread_seconds);
    double parallel = (step->openmp_unobserved ? factors.mpi : factors.all).parallel;
    return (wp_step_row){
        number,
        .command = wp_names_keep(names, step->run.command),
        .step_id = wp_names_keep(names, step->run.step_id),
        .ranks = step->run.ranks,
        .nodes = step->run.nodes,
        .complete = step->complete,
        .whole = step->whole,
        .parallel_efficiency = step->has_factors ? parallel : NAN,
        .profiled_seconds = step->has_time ? wp_seconds((double)step->rungs.elapsed_ns) : NAN,
        .lost_seconds = lost(step, &step->thread_seconds, step->has_factors),
        .lost_joules = lost(step, &step->joules, step->has_energy_factors),
        .openmp_unobserved = step->openmp_unobserved,
        .largest_loss = wp_cause_to_blame(step),
        .is_standstill = wp_stands_still(step),
        .waits_for_cpu = step->cpu_wait.is_largest_loss,
    };
}

static void add_ladder(wp_ladder *sum, const wp_ladder *more)
{
    for (int k = 0; k < WP_RUNG_COUNT; k++)
        sum->rung[k] += more->rung[k];
}

/* An exact step is the same at every corner. */
static void add_path(wp_summary *sum, const wp_summary *step)
{
    const wp_path_summary *path = &step->path;
    for (int i = 0; i < WP_CORNER_COUNT; i++) {
        add_ladder(&sum->path.bounds.seconds.ladder[i],
                   path->is_estimated ? &path->bounds.seconds.ladder[i] : &step->thread_seconds);
        add_ladder(&sum->path.bounds.joules.ladder[i],
                   path->is_estimated ? &path->bounds.joules.ladder[i] : &step->joules);
    }
    sum->path.is_estimated |= path->is_estimated;
    sum->path.is_openmp_estimated |= path->is_openmp_estimated;
    double own = wp_ladder_total(&step->thread_seconds);
    if (own > 0)
        sum->path.followed_share += (path->followed_share - sum->path.followed_share) * own /
                                    (own + wp_ladder_total(&sum->thread_seconds));
}

static void add_to_sum(wp_summary *sum, const wp_summary *step)
{
    add_path(sum, step);
    add_ladder(&sum->thread_seconds, &step->thread_seconds);
    add_ladder(&sum->joules, &step->joules);
    sum->rungs.elapsed_ns += WP_MIN(step->rungs.elapsed_ns, INT64_MAX - sum->rungs.elapsed_ns);
    sum->run.ranks = WP_MAX(sum->run.ranks, step->run.ranks);
    if (wp_summary_saw_mpi(step))
        sum->run.mpi_library = "MPI";
    sum->complete &= step->complete;
    sum->has_factors &= step->has_factors;
    sum->has_energy &= step->has_energy;
    sum->has_energy_factors &= step->has_energy_factors;
    sum->is_partial = sum->has_factors && !sum->complete;
    sum->exit_status = WP_MAX(sum->exit_status, step->exit_status);
    sum->openmp_unobserved |= step->openmp_unobserved;
    sum->energy_at_least |= step->energy_at_least;
    sum->estimated_nodes += step->estimated_nodes;
}

bool wp_add_step(wp_summary *first, int number, const wp_summary *step)
{
    static const wp_summary unknown = {.run.mpi_library = ""};
    if (!first->all_steps && (first->all_steps = malloc(sizeof *first->all_steps)))
        *first->all_steps = (wp_summary){.run.mpi_library = "",
                                         .complete = true,
                                         .has_energy = true,
                                         .has_factors = true,
                                         .has_energy_factors = true,
                                         .path.followed_share = 1};
    wp_step_row row = row_of(&first->names, number, step);
    if (!first->all_steps || !row.command || !row.step_id)
        return false;
    add_to_sum(first->all_steps, step ? step : &unknown);
    return WP_ADD_COPY(first->steps.rows, row);
}

static double cost_of(const wp_step_row *step)
{
    return step->whole.seconds * (double)step->nodes;
}

bool wp_step_is_costly(const wp_step_table *steps, const wp_step_row *step, size_t count)
{
    size_t ahead = 0;
    for (const wp_step_row *other = steps->rows.items;
         ahead < count && other < steps->rows.items + steps->rows.count; other++)
        ahead +=
            cost_of(other) > cost_of(step) || (cost_of(other) == cost_of(step) && other < step);
    return ahead < count;
}
