#include "model/sampled_time.h"

/* Neither the kernel's time nor that off the CPU is known apart from the waits. */
static void divide_rest(wp_time_fit *fit, const wp_sampled_time *sampled, double rest_ns)
{
    double lost_ns = sampled->missed_ns + sampled->tails_ns;
    double system_ns = sampled->run_ns - sampled->all_ns - sampled->calls_system_ns - lost_ns;
    double blocked_ns =
        sampled->life_ns - sampled->run_ns - sampled->queued_ns - sampled->calls_blocked_ns;
    system_ns = WP_MAX(system_ns, 0);
    blocked_ns = WP_MAX(blocked_ns, 0);
    fit->unsampled_ns = WP_MIN(rest_ns, sampled->missed_ns);
    rest_ns = WP_MIN(rest_ns - fit->unsampled_ns, system_ns + blocked_ns);
    /* Waits either sleep or poll in the kernel, so the smaller sum is the less theirs. */
    fit->system_ns =
        system_ns < blocked_ns ? WP_MIN(rest_ns, system_ns) : rest_ns - WP_MIN(rest_ns, blocked_ns);
    fit->blocked_ns = rest_ns - fit->system_ns;
}

wp_time_fit wp_fit_samples(const wp_sampled_time *sampled, double useful_ns, bool is_partial)
{
    wp_time_fit fit = {1, 1};
    double computing_ns = sampled->computing_ns;
    double other_ns = sampled->system_ns + sampled->calls_system_ns + sampled->calls_blocked_ns;
    /* A thread that waits for a CPU is held up in whatever it was running. */
    double held_ns = sampled->queued_ns * computing_ns / WP_MAX(sampled->run_ns, 1);
    double rest_ns = useful_ns - computing_ns - other_ns - held_ns;
    rest_ns = WP_MAX(rest_ns - (computing_ns > 0 ? sampled->tails_ns : 0), 0);
    if (is_partial)
        fit.unsampled_ns = rest_ns;
    else
        divide_rest(&fit, sampled, rest_ns);

    double placed_ns = useful_ns - fit.system_ns - fit.blocked_ns - fit.unsampled_ns;
    if (placed_ns > computing_ns + other_ns && computing_ns > 0)
        fit.computing_scale = (placed_ns - other_ns) / computing_ns;
    else if (placed_ns > computing_ns + other_ns)
        fit.unsampled_ns += placed_ns - other_ns;
    else if (computing_ns + other_ns > 0)
        fit.computing_scale = fit.other_scale = placed_ns / (computing_ns + other_ns);
    return fit;
}

/* A blocked call also holds the wait for a CPU after waking, which the kernel's sums tell apart. */
double wp_useful_sleep_ns(const wp_sampled_time *sampled, const wp_time_fit *fit)
{
    double blocked_ns = fit->blocked_ns + fit->other_scale * sampled->calls_blocked_ns;
    double asleep_ns = sampled->life_ns - sampled->run_ns - sampled->queued_ns;
    return WP_MAX(WP_MIN(blocked_ns, asleep_ns), 0);
}
