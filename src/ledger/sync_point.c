#include "ledger/sync_point.h"

void wp_sync_point_join(wp_sync_point *point, const wp_sync_point *other)
{
    wp_deferred both = wp_sync_point_deferred(point), second = wp_sync_point_deferred(other);
    wp_deferred_join(&both, &second);
    point->chains.across_ranks = both.chain;
    point->chains.within_rank_ns =
        WP_MAX(point->chains.within_rank_ns, other->chains.within_rank_ns);
    point->step = both.step;
    wp_share_new_step(both.step);
}

void wp_thread_await_step(wp_thread *thread, const wp_sync_point *point, int64_t now_ns)
{
    wp_deferred both = wp_thread_deferred(thread, now_ns), awaited = wp_sync_point_deferred(point);
    wp_deferred_join(&both, &awaited);
    wp_thread_take(thread, &both, now_ns);
    wp_share_new_step(both.step);
}
