#include "model/bounds.h"

#include <math.h>

void wp_bounds_add_thread(wp_bounds *bounds, const wp_run_rungs *run, const wp_thread_rungs *thread)
{
    wp_run_rungs rungs = *run;
    for (int i = 0; i < WP_CORNER_COUNT; i++) {
        rungs.critical_path_ns = bounds->rungs.critical_path_ns[i / WP_BOUND_COUNT];
        rungs.outside_openmp_ns = bounds->rungs.outside_openmp_ns[i % WP_BOUND_COUNT];
        wp_ladder_add_thread(&bounds->seconds.ladder[i], &bounds->joules.ladder[i], &rungs, thread);
    }
}

typedef double operation(double, double);

static operation *const toward[WP_BOUND_COUNT] = {[WP_LEAST] = fmin, [WP_MOST] = fmax};

static double distance(double a, double b)
{
    return fabs(a - b);
}

static wp_factors combine_five(operation *combine, wp_factors a, wp_factors b)
{
    return (wp_factors){combine(a.parallel, b.parallel), combine(a.load_balance, b.load_balance),
                        combine(a.communication, b.communication),
                        combine(a.serialisation, b.serialisation), combine(a.transfer, b.transfer)};
}

static wp_factor_tree combine_trees(operation *combine, wp_factor_tree a, wp_factor_tree b)
{
    return (wp_factor_tree){combine_five(combine, a.all, b.all),
                            combine_five(combine, a.mpi, b.mpi),
                            combine_five(combine, a.openmp, b.openmp)};
}

wp_factor_tree wp_factors_at(const wp_corners *corners, wp_bound bound)
{
    wp_factor_tree tree = wp_ladder_factors(&corners->ladder[0]);
    for (int i = 1; i < WP_CORNER_COUNT; i++)
        tree = combine_trees(toward[bound], tree, wp_ladder_factors(&corners->ladder[i]));
    return tree;
}

wp_factor_tree wp_factor_uncertainties(const wp_corners *corners, const wp_ladder *estimate)
{
    wp_factor_tree tree = wp_ladder_factors(estimate);
    return combine_trees(fmax, combine_trees(distance, tree, wp_factors_at(corners, WP_LEAST)),
                         combine_trees(distance, tree, wp_factors_at(corners, WP_MOST)));
}

double wp_loss_at(const wp_corners *corners, wp_cause_set causes, wp_bound bound)
{
    double loss = wp_ladder_losses(&corners->ladder[0], causes);
    for (int i = 1; i < WP_CORNER_COUNT; i++)
        loss = toward[bound](loss, wp_ladder_losses(&corners->ladder[i], causes));
    return loss;
}

bool wp_loss_can_exceed(const wp_corners *corners, wp_cause cause, wp_cause other)
{
    for (const wp_ladder *ladder = corners->ladder; ladder < corners->ladder + WP_CORNER_COUNT;
         ladder++)
        if (wp_ladder_loss(ladder, cause) > wp_ladder_loss(ladder, other))
            return true;
    return false;
}
