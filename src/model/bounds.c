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

static double (*const toward[])(double, double) = {[WP_LEAST] = fmin, [WP_MOST] = fmax};

wp_factor_tree wp_factors_at(const wp_corners *corners, wp_bound bound)
{
    wp_factor_tree tree = wp_ladder_factors(&corners->ladder[0]);
    for (int i = 1; i < WP_CORNER_COUNT; i++) {
        wp_factor_tree corner = wp_ladder_factors(&corners->ladder[i]);
        WP_EACH_FACTOR (runtime, factor)
            tree.of[runtime][factor] =
                toward[bound](tree.of[runtime][factor], corner.of[runtime][factor]);
    }
    return tree;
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
