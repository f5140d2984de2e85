#include "sources/trace/waits.h"

#include "ledger/sites.h"

static wp_trace_role role_of(int construct)
{
    switch (construct) {
    case WP_CONSTRUCT_PARALLEL:
        return WP_TRACE_OPENMP_PARALLEL;
    case WP_CONSTRUCT_BARRIER:
    case WP_CONSTRUCT_WORKSHARING:
    case WP_CONSTRUCT_REDUCTION:
        return WP_TRACE_OPENMP_BARRIER;
    case WP_CONSTRUCT_TASKWAIT:
    case WP_CONSTRUCT_TASKGROUP:
        return WP_TRACE_OPENMP_TASKWAIT;
    default:
        return WP_TRACE_OPENMP_MUTEX;
    }
}

/* Time may stand still throughout a region that is not traced, which then ends as it begins. */
static void find_idle_time(const wp_trace_waiting *waiting, wp_trace_wait *wait)
{
    const _Atomic int64_t *end = WP_PEEK(waiting->team_ended_ns);
    bool is_traced = WP_PEEK(waiting->team_is_traced);
    int64_t ended_ns = end ? WP_PEEK(*end) : 0;
    if (!end || ended_ns < WP_PEEK(waiting->team_began_ns) + is_traced)
        return;
    wait->flags = WP_TRACE_GOES_IDLE | (is_traced ? WP_TRACE_ENDS_TEAM : 0);
    int64_t closing_ns = WP_MAX(ended_ns - WP_PEEK(waiting->since_ns), 0);
    wait->idle_ns = WP_MIN(wait->begin_ns + closing_ns, wait->end_ns);
}

bool wp_trace_wait_read(const wp_trace_stream *stream, int64_t now_ns, int64_t clock_ns,
                        wp_trace_wait *wait)
{
    const wp_trace_waiting *waiting = &stream->waiting;
    int64_t since_ns = atomic_load_explicit(&waiting->since_clock_ns, memory_order_acquire);
    if (!since_ns)
        return false;
    int construct = WP_PEEK(waiting->construct);
    /* An MPI call of a callback's may have left records, and time must not go back. */
    int64_t begin_ns =
        WP_MAX(wp_clock_map_apply(&stream->map, since_ns), WP_PEEK(stream->previous_ns));
    int64_t end_ns = WP_MAX(wp_clock_map_apply(&stream->map, clock_ns), begin_ns);
    *wait = (wp_trace_wait){wp_site_kind_name(construct),
                            role_of(construct),
                            WP_PEEK(waiting->place),
                            0,
                            begin_ns,
                            end_ns,
                            end_ns,
                            now_ns > WP_PEEK(waiting->since_ns)};
    if (construct == WP_CONSTRUCT_PARALLEL)
        find_idle_time(waiting, wait);
    if (construct == WP_CONSTRUCT_LAST_IDLE) {
        wait->flags = WP_TRACE_GOES_IDLE;
        wait->idle_ns = begin_ns;
    }
    WP_STAND_FENCE(memory_order_acquire);
    return WP_PEEK(waiting->since_clock_ns) == since_ns;
}

uint8_t *wp_trace_put_wait(uint8_t *cursor, const wp_trace_wait *wait, uint32_t scope,
                           uint32_t place)
{
    cursor = wp_trace_put(cursor, (uint64_t)(wait->end_ns - wait->begin_ns));
    cursor = wp_trace_put(wp_trace_put(wp_trace_put(cursor, scope), place), wait->flags);
    return wait->flags & WP_TRACE_GOES_IDLE
               ? wp_trace_put(cursor, (uint64_t)(wait->end_ns - wait->idle_ns))
               : cursor;
}
