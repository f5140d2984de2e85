#include "output/compare/check.h"

#include <math.h>

/* By how many percent the run is worse. NAN if that cannot be told. */
static double worsening(const wp_point *base, const wp_point *run, wp_check check)
{
    if (check == WP_CHECK_TIME)
        return 100 * (run->seconds / base->seconds - 1);
    if (check == WP_CHECK_EFFICIENCY)
        return 100 * (1 - run->factors.all.parallel / base->factors.all.parallel);
    bool comparable =
        base->is_estimated == run->is_estimated && !base->is_at_least && !run->is_at_least;
    return comparable ? 100 * (run->joules / base->joules - 1) : NAN;
}

wp_sentence wp_check_limit(const wp_point *base, const wp_point *run, wp_check check,
                           double percent)
{
    static const char *const subjects[WP_CHECKS] = {"time", "energy", "parallel efficiency"};
    wp_sentence words = {0};
    double worse = worsening(base, run, check);
    if (isnan(worse))
        wp_say(&words, "the %s of %.400s cannot be compared with that of %.400s", subjects[check],
               run->name, base->name);
    else if (worse > percent)
        wp_say(&words, "the %s of %.400s is %.1f%% worse than that of %.400s; the limit is %g%%",
               subjects[check], run->name, worse, base->name, percent);
    return words;
}
