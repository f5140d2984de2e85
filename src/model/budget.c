#include "model/budget.h"

#include "base/clock.h"
#include "base/hash.h"

enum {
    /* 0.5% of a rank's time. */
    TIME_PER_COST = 200,
    /* A long run has windows enough, and gains more from longer ones. */
    RUN_PER_PAUSE = 1000
};
#define SHORTEST_PAUSE_NS (2 * WP_NS_PER_MS)

/* A job starts with nothing saved, and its set-up alone should not cost it the exact path. */
static int64_t advance_ns(int64_t now_ns)
{
    return WP_MIN(WP_NS_PER_MS + now_ns / 20, 5 * WP_NS_PER_MS);
}

int64_t wp_budget_left_ns(const wp_budget *budget, int64_t now_ns)
{
    if (budget->is_unlimited)
        return INT64_MAX;
    return now_ns / TIME_PER_COST + (budget->has_paused ? 0 : advance_ns(now_ns)) -
           budget->spent_ns;
}

void wp_budget_pause(wp_budget *budget, int64_t now_ns)
{
    /* To pay the advance back would leave the next second of the run without a window. */
    if (!budget->has_paused)
        budget->spent_ns = WP_MIN(budget->spent_ns, now_ns / TIME_PER_COST);
    budget->has_paused = true;
}

int64_t wp_budget_next_window_ns(const wp_budget *budget, int64_t now_ns, int64_t cost_ns)
{
    int64_t pause_ns = WP_MAX(SHORTEST_PAUSE_NS, now_ns / RUN_PER_PAUSE);
    int64_t left_ns = wp_budget_left_ns(budget, now_ns);
    if (left_ns < cost_ns)
        pause_ns = WP_MAX(pause_ns, (cost_ns - left_ns) * TIME_PER_COST);
    /* Time is cut into cells of about half the pause, each with one place for a window. */
    int bits = wp_log2(pause_ns) - 1;
    uint64_t cell = ((uint64_t)(now_ns + pause_ns) >> bits) + 1;
    uint64_t place = wp_hash_word(wp_hash_word(WP_HASH_SEED, cell), (uint64_t)bits) >> (64 - bits);
    return (int64_t)((cell << bits) + place);
}
