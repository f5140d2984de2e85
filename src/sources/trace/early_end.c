#include "sources/trace/early_end.h"

#include "os/futex.h"
#include "sources/trace/open_records.h"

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

void wp_trace_save_at_termination(void)
{
    wp_trace_streams_save(wp_trace_find_call_or_wait);
    if (!termination.node_saves)
        return;
    uint32_t due = (atomic_fetch_add(&termination.own_saves, 1) + 1) * termination.ranks;
    int64_t deadline_ns = wp_monotonic_ns() + PATIENCE_NS;
    for (uint32_t saves = wp_futex_raise(termination.node_saves);
         saves < due && wp_futex_await(termination.node_saves, saves, deadline_ns);)
        saves = atomic_load(termination.node_saves);
}
