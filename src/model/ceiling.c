#include "model/ceiling.h"

#include "base/compiler.h"

/* The estimates of ranks in step differ by less than this part of the time. */
enum { TIME_PER_NOISE = 100 };

static bool is_noise(const wp_ceiling *ceiling, int64_t excess_ns)
{
    return excess_ns > 0 &&
           (ceiling->is_unknown || excess_ns < ceiling->window_ns / TIME_PER_NOISE);
}

int64_t wp_ceiling_begin_window(wp_ceiling *ceiling, int64_t window_ns, wp_chain_lengths chain)
{
    ceiling->excess_ns = ceiling->estimate_ns - ceiling->ceiling_ns;
    ceiling->own_growth_ns = chain.own_ns - ceiling->own_ns;
    /* Only the first window's gains are beyond doubt. */
    int64_t least_ns =
        ceiling->window_ns ? ceiling->ceiling_ns + ceiling->own_growth_ns : chain.known_ns;
    ceiling->ceiling_ns = WP_MAX(least_ns, ceiling->next_ceiling_ns);
    ceiling->window_ns = window_ns;
    ceiling->own_ns = chain.own_ns;
    ceiling->estimate_ns = chain.estimate_ns;
    /* One below its ceiling tells that, since it may pass on chains that it does not wait for. */
    if (ceiling->excess_ns <= 0 || is_noise(ceiling, ceiling->excess_ns))
        return WP_MAX(chain.estimate_ns, ceiling->ceiling_ns);
    return WP_MAX(chain.estimate_ns - ceiling->excess_ns, ceiling->ceiling_ns);
}

void wp_ceiling_hear(wp_ceiling *ceiling, int64_t window_ns, int64_t estimate_ns)
{
    int64_t *raised_ns =
        window_ns > ceiling->window_ns ? &ceiling->next_ceiling_ns : &ceiling->ceiling_ns;
    if (window_ns < ceiling->window_ns)
        estimate_ns += ceiling->own_growth_ns;
    *raised_ns = WP_MAX(*raised_ns, estimate_ns);
}

int64_t wp_ceiling_excess_ns(const wp_ceiling *ceiling)
{
    /* A rank that has not joined the last window has not raised its ceiling. */
    int64_t excess_ns = WP_MIN(ceiling->excess_ns, ceiling->estimate_ns - ceiling->ceiling_ns);
    if (excess_ns <= 0 || is_noise(ceiling, excess_ns))
        return 0;
    return ceiling->estimate_ns - ceiling->ceiling_ns;
}
