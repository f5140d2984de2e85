#include "runtime/region_ledger.h"

#include <string.h>

enum { READ_ATTEMPTS = 16 };

wp_region *wp_region_add(wp_segment *segment, const char *name)
{
    size_t name_size = strlen(name) + 1;
    wp_offset offset = wp_segment_allocate(segment, sizeof(wp_region) + name_size);
    wp_region *region = wp_segment_at(segment, offset), *last;
    if (!region)
        return NULL;
    memcpy(region->name, name, name_size);
    _Atomic wp_offset *link = &wp_ledger_in(segment)->first_region;
    while ((last = wp_follow(segment, link)))
        link = &last->next;
    atomic_store(link, offset);
    return region;
}

static void read_spans(wp_segment *segment, int64_t now_ns, int64_t spans_ns[WP_SPAN_COUNT])
{
    wp_rank_chains chains = wp_ledger_chains(segment, now_ns);
    spans_ns[WP_SPAN_ELAPSED] = now_ns;
    spans_ns[WP_SPAN_RANK_CHAIN] = chains.within_rank_ns;
    spans_ns[WP_SPAN_CRITICAL_PATH] = chains.longest.useful_ns;
    spans_ns[WP_SPAN_OUTSIDE_OPENMP] = chains.longest.outside_openmp_ns;
}

/* Adds the open visit. A chain can jump by time from before it, which is not the region's. */
static void add_visit(wp_segment *segment, const wp_region *region, int64_t now_ns,
                      int64_t totals_ns[WP_SPAN_COUNT])
{
    int64_t end_ns[WP_SPAN_COUNT];
    read_spans(segment, now_ns, end_ns);
    int64_t elapsed_ns = now_ns - WP_PEEK(region->begin_ns[WP_SPAN_ELAPSED]);
    for (int span = 0; span < WP_SPAN_COUNT; span++) {
        int64_t grown_ns = WP_MIN(end_ns[span] - WP_PEEK(region->begin_ns[span]), elapsed_ns);
        totals_ns[span] += WP_MAX(grown_ns, 0);
    }
}

static void shift_shares(wp_segment *segment, wp_region *region, int64_t now_ns, int sign)
{
    wp_ledger *ledger = wp_ledger_in(segment);
    _Atomic wp_offset *link = &region->first_share;
    for (const wp_thread *thread = wp_follow(segment, &ledger->first_thread); thread;
         thread = wp_follow(segment, &thread->next)) {
        if (!WP_PEEK(*link))
            atomic_store(link, wp_segment_allocate(segment, sizeof(wp_region_share)));
        wp_region_share *share = wp_follow(segment, link);
        if (!share) {
            atomic_store(&ledger->overflowed, true);
            return;
        }
        WP_BUMP(share->useful_ns, sign * wp_stopwatch_read(&thread->useful, now_ns));
        link = &share->next;
    }
}

void wp_region_open(wp_segment *segment, wp_region *region, int64_t now_ns)
{
    atomic_fetch_add(&region->version, 1);
    int64_t spans_ns[WP_SPAN_COUNT];
    read_spans(segment, now_ns, spans_ns);
    for (int span = 0; span < WP_SPAN_COUNT; span++)
        WP_POKE(region->begin_ns[span], spans_ns[span]);
    shift_shares(segment, region, now_ns, -1);
    WP_BUMP(region->visits, wp_stopwatch_runs(&wp_ledger_in(segment)->measured));
    WP_POKE(region->open, true);
    atomic_fetch_add(&region->version, 1);
}

void wp_region_close(wp_segment *segment, wp_region *region, int64_t now_ns)
{
    atomic_fetch_add(&region->version, 1);
    int64_t visit_ns[WP_SPAN_COUNT] = {0};
    add_visit(segment, region, now_ns, visit_ns);
    for (int span = 0; span < WP_SPAN_COUNT; span++)
        WP_BUMP(region->total_ns[span], visit_ns[span]);
    shift_shares(segment, region, now_ns, 1);
    WP_POKE(region->open, false);
    atomic_fetch_add(&region->version, 1);
}

static void read_once(wp_segment *segment, const wp_region *region, int64_t spans_ns[WP_SPAN_COUNT],
                      int64_t *useful_ns, size_t count)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    int64_t now_ns = wp_ledger_latest_ns(ledger);
    bool open = WP_PEEK(region->open);
    for (int span = 0; span < WP_SPAN_COUNT; span++)
        spans_ns[span] = WP_PEEK(region->total_ns[span]);
    if (open)
        add_visit(segment, region, now_ns, spans_ns);

    const wp_thread *thread = wp_follow(segment, &ledger->first_thread);
    const wp_region_share *share = wp_follow(segment, &region->first_share);
    for (size_t i = 0; i < count; i++) {
        int64_t own_ns = (share ? WP_PEEK(share->useful_ns) : 0) +
                         (open && thread ? wp_stopwatch_read(&thread->useful, now_ns) : 0);
        useful_ns[i] = WP_MIN(WP_MAX(own_ns, 0), spans_ns[WP_SPAN_ELAPSED]);
        thread = thread ? wp_follow(segment, &thread->next) : NULL;
        share = share ? wp_follow(segment, &share->next) : NULL;
    }
}

bool wp_region_read(wp_segment *segment, const wp_region *region, int64_t spans_ns[WP_SPAN_COUNT],
                    int64_t *useful_ns, size_t count)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint32_t version = atomic_load(&region->version);
        read_once(segment, region, spans_ns, useful_ns, count);
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 == 0 && version == atomic_load(&region->version))
            return true;
    }
    return false;
}
