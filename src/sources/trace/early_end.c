#include "sources/trace/early_end.h"

#include "ledger/recorder.h"
#include "os/futex.h"
#include "sources/trace/stream.h"

#define PATIENCE_NS (250 * WP_NS_PER_MS)

static struct {
    _Atomic uint32_t *node_saves; /* in memory that the node's ranks share; it stays mapped */
    _Atomic uint32_t own_saves;
    uint32_t ranks;
} termination;

void wp_trace_termination_start(const wp_group *node)
{
    wp_segment *made =
        node->rank == 0 ? wp_segment_create(WP_SEGMENT_ROOT + WP_CACHE_LINE, true) : NULL;
    wp_segment *shared = wp_group_share(node, made, true);
    termination.node_saves = shared ? wp_segment_at(shared, WP_SEGMENT_ROOT) : NULL;
    termination.ranks = (uint32_t)node->size;
}

static bool find_open_call(pid_t tid, wp_trace_open_call *call)
{
    wp_segment *segment = wp_recorder.segment;
    WP_EACH_THREAD (thread, segment) {
        wp_stand_view stand;
        if (WP_PEEK(thread->tid) != tid || !wp_stand_read(segment, thread, wp_now_ns(), &stand) ||
            !stand.is_counted)
            continue;
        int64_t now_ns = wp_clock_now_ns(&wp_recorder.clock);
        *call = (wp_trace_open_call){wp_calls[stand.kind].name, now_ns - stand.inside_ns, now_ns};
        return true;
    }
    return false;
}

void wp_trace_save_so_far(void)
{
    wp_trace_streams_save(find_open_call);
}

void wp_trace_save_at_termination(void)
{
    wp_trace_save_so_far();
    if (!termination.node_saves)
        return;
    uint32_t due = (atomic_fetch_add(&termination.own_saves, 1) + 1) * termination.ranks;
    int64_t deadline_ns = wp_monotonic_ns() + PATIENCE_NS;
    for (uint32_t saves = wp_futex_raise(termination.node_saves);
         saves < due && wp_futex_await(termination.node_saves, saves, deadline_ns);)
        saves = atomic_load(termination.node_saves);
}
