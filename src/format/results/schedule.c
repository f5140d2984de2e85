#include "format/results/schedule.h"

#include "base/clock.h"

#define LEAST_INTERVAL_NS (10 * WP_NS_PER_MS)

/* The first saves come after 2, 4, 8 and so on, so that a new job soon has something to show. */
static int64_t due_after(int64_t tick, int64_t ticks_apart)
{
    int64_t early = 2, regular = (tick / ticks_apart + 1) * ticks_apart;
    while (early <= tick)
        early *= 2;
    return tick < ticks_apart && 3 * early < 2 * regular ? early : regular;
}

wp_schedule wp_schedule_start(int64_t interval_ns)
{
    if (!interval_ns)
        return (wp_schedule){WP_NS_PER_S};
    interval_ns = WP_MAX(interval_ns, LEAST_INTERVAL_NS);
    int64_t ticks = (interval_ns + WP_NS_PER_S - 1) / WP_NS_PER_S;
    return (wp_schedule){(interval_ns + ticks - 1) / ticks, wp_monotonic_ns(), ticks,
                         due_after(0, ticks)};
}

wp_checkpoint wp_schedule_plan(wp_schedule *schedule, bool is_urgent)
{
    wp_checkpoint checkpoint = {.is_urgent = is_urgent};
    if (!schedule->ticks_apart)
        return checkpoint;
    int64_t elapsed_ns = wp_monotonic_ns() - schedule->start_ns;
    int64_t tick = elapsed_ns / schedule->tick_ns;
    if (tick >= schedule->due_tick) {
        checkpoint.number = tick;
        checkpoint.is_early = tick < schedule->ticks_apart;
        schedule->due_tick = due_after(tick, schedule->ticks_apart);
    }
    checkpoint.next_ns = schedule->due_tick * schedule->tick_ns - elapsed_ns;
    return checkpoint;
}
