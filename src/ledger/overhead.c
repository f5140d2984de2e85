#include "ledger/overhead.h"

#include "ledger/recorder.h"
#include "ledger/sites.h"

void wp_add_timed_effort(int64_t since_ns)
{
    wp_thread *thread = wp_this_thread;
    if (thread)
        WP_BUMP(thread->timed_effort_ns, wp_clock_now_ns(&wp_recorder.clock) - since_ns);
}

void wp_overhead_add_thread(wp_overhead *overhead, wp_segment *segment, const wp_thread *thread)
{
    overhead->effort += WP_PEEK(thread->effort);
    overhead->timed_ns += WP_PEEK(thread->timed_effort_ns);
    WP_EACH_LINKED (const wp_site, site, segment, thread->first_site)
        if (site->kind >= WP_CALL_COUNT)
            overhead->effort += WP_EFFORT_WAIT * WP_PEEK(site->waits);
}

/* The quickest of a few batches, since any one may be interrupted. */
double wp_clock_reading_ns(void)
{
    enum { BATCHES = 8, READINGS = 64 };
    int64_t least_ns = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t begin_ns = wp_clock_now_ns(&wp_recorder.clock);
        volatile int64_t end_ns = begin_ns;
        for (int i = 0; i < READINGS; i++)
            end_ns = wp_clock_now_ns(&wp_recorder.clock);
        least_ns = WP_MIN(least_ns, end_ns - begin_ns);
    }
    return (double)least_ns / READINGS;
}

int64_t wp_overhead_foreground_ns(const wp_overhead *overhead)
{
    return (int64_t)((double)overhead->effort * wp_clock_reading_ns()) + overhead->timed_ns;
}
