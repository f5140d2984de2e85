#include "sources/openmp/moment.h"

static wp_deferred deferred_of(const wp_moment *moment)
{
    return (wp_deferred){moment->chain, 0, moment->step, WP_CHAIN_OWN};
}

void wp_moment_join(wp_moment *moment, const wp_moment *other)
{
    wp_deferred both = deferred_of(moment), second = deferred_of(other);
    wp_deferred_join(&both, &second);
    moment->chain = both.chain;
    moment->step = both.step;
    wp_moment_share_step(both.step);
}

void wp_moment_await_step(const wp_moment *moment, wp_thread *thread, int64_t now_ns)
{
    wp_deferred both = wp_thread_deferred(thread, now_ns), awaited = deferred_of(moment);
    wp_deferred_join(&both, &awaited);
    wp_thread_take(thread, &both, now_ns);
    wp_moment_share_step(both.step);
}

wp_moment wp_moment_settled(wp_moment moment)
{
    wp_deferred known = deferred_of(&moment);
    wp_deferred_settle(&known);
    moment.chain = known.chain;
    moment.step = known.step;
    return moment;
}
