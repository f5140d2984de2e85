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
    wp_sentence words = {0}, name = wp_say_within(run->name, 400);
    wp_sentence baseline = wp_say_within(base->name, 400);
    double worse = worsening(base, run, check);
    if (isnan(worse))
        wp_say(&words, "the %s of %s cannot be compared with that of %s", subjects[check],
               name.text, baseline.text);
    else if (worse > percent)
        wp_say(&words, "the %s of %s is %.1f%% worse than that of %s; the limit is %g%%",
               subjects[check], name.text, worse, baseline.text, percent);
    return words;
}
