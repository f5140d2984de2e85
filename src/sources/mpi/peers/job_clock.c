#include "sources/mpi/peers/job_clock.h"

enum { START_ROUNDS = 3 };

int64_t wp_job_clock_offset_ns;

void wp_job_clock_adjust(void)
{
    /* In this order, a stall between the two readings cannot put the clock ahead. */
    int64_t job_ns = wp_monotonic_ns() + WP_PEEK(wp_this_node_times->clock_offset_ns);
    wp_job_clock_offset_ns = job_ns - wp_clock_now_ns(&wp_recorder.clock);
}

void wp_job_clock_hear(int64_t job_ns)
{
    wp_node_time_raise(&wp_this_node_times->clock_offset_ns, job_ns - wp_monotonic_ns());
    wp_job_clock_adjust();
}

void wp_job_clock_start(void)
{
    wp_job_clock_adjust();
    for (int round = 0; wp_this_job.world.size > 1 && round < START_ROUNDS; round++) {
        int64_t job_ns = wp_job_now_ns();
        wp_this_job.world.ops->maximum(&wp_this_job.world, &job_ns, 1);
        wp_job_clock_hear(job_ns);
    }
}
