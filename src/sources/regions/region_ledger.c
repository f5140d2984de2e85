#include "sources/regions/region_ledger.h"

#include <string.h>

enum { READ_ATTEMPTS = 16 };

wp_region_list *wp_region_list_of(wp_segment *segment)
{
    wp_region_list *list = wp_ledger_part(segment, WP_REGIONS_PART);
    return list ? list : wp_ledger_add_part(segment, WP_REGIONS_PART, sizeof *list);
}

const wp_region *wp_first_region(wp_segment *segment)
{
    const wp_region_list *list = wp_ledger_part(segment, WP_REGIONS_PART);
    return list ? wp_follow(segment, &list->first) : NULL;
}

wp_region *wp_region_add(wp_segment *segment, const char *name)
{
    wp_region_list *list = wp_region_list_of(segment);
    size_t name_size = strlen(name) + 1;
    wp_offset offset = wp_segment_allocate(segment, sizeof(wp_region) + name_size);
    wp_region *region = wp_segment_at(segment, offset), *last;
    if (!list || !region)
        return NULL;
    memcpy(region->name, name, name_size);
    _Atomic wp_offset *link = &list->first;
    while ((last = wp_follow(segment, link)))
        link = &last->next;
    atomic_store(link, offset);
    return region;
}

static void read_spans(wp_segment *segment, int64_t now_ns, int64_t spans_ns[WP_SPAN_COUNT])
{
    wp_chains chains = wp_ledger_chains(segment, now_ns, true);
    spans_ns[WP_SPAN_ELAPSED] = now_ns;
    spans_ns[WP_SPAN_RANK_CHAIN] = chains.within_rank_ns;
    spans_ns[WP_SPAN_CRITICAL_PATH] = chains.across_ranks.useful_ns;
    spans_ns[WP_SPAN_OUTSIDE_OPENMP] = chains.across_ranks.outside_openmp_ns;
}

/* The begin or the end of a visit, as far as it was known at the time. */
typedef struct {
    wp_region *region;
    int64_t useful_ns, outside_openmp_ns; /* of the marking thread's chain */
    int64_t grown_ns[WP_SPAN_COUNT];      /* at the end, since the begin */
} visit_mark;

static void read_growth(wp_segment *segment, const wp_region *region, int64_t now_ns,
                        int64_t grown_ns[WP_SPAN_COUNT])
{
    read_spans(segment, now_ns, grown_ns);
    for (int span = 0; span < WP_SPAN_COUNT; span++)
        grown_ns[span] -= WP_PEEK(region->begin_ns[span]);
}

/* A chain can jump by time from before the visit, which is not the region's. */
static int64_t part_of_visit(const int64_t grown_ns[WP_SPAN_COUNT], int span, int64_t late_ns)
{
    return WP_MAX(WP_MIN(grown_ns[span] - late_ns, grown_ns[WP_SPAN_ELAPSED]), 0);
}

static void add_part(wp_region *region, const int64_t grown_ns[WP_SPAN_COUNT], int span,
                     int64_t late_ns)
{
    atomic_fetch_add_explicit(&region->total_ns[span], part_of_visit(grown_ns, span, late_ns),
                              memory_order_relaxed);
}

static void settle_begin(const wp_deferred *known, const void *data)
{
    const visit_mark *mark = data;
    _Atomic int64_t *late_ns = mark->region->late_ns;
    WP_POKE(late_ns[WP_SPAN_CRITICAL_PATH], known->chain.useful_ns - mark->useful_ns);
    WP_POKE(late_ns[WP_SPAN_OUTSIDE_OPENMP],
            known->chain.outside_openmp_ns - mark->outside_openmp_ns);
}

static void settle_end(const wp_deferred *known, const void *data)
{
    visit_mark mark = *(const visit_mark *)data;
    mark.grown_ns[WP_SPAN_CRITICAL_PATH] += known->chain.useful_ns - mark.useful_ns;
    mark.grown_ns[WP_SPAN_OUTSIDE_OPENMP] +=
        known->chain.outside_openmp_ns - mark.outside_openmp_ns;
    for (int span = WP_SPAN_CRITICAL_PATH; span < WP_SPAN_COUNT; span++)
        add_part(mark.region, mark.grown_ns, span, WP_PEEK(mark.region->late_ns[span]));
}

static wp_deferred chain_of(const wp_thread *thread, int64_t now_ns)
{
    return thread ? wp_thread_deferred(thread, now_ns) : (wp_deferred){0};
}

static void settle_mark(visit_mark *mark, wp_continuation *settle, const wp_deferred *chain)
{
    mark->useful_ns = chain->chain.useful_ns;
    mark->outside_openmp_ns = chain->chain.outside_openmp_ns;
    WP_WHEN_KNOWN(chain, settle, mark);
}

void wp_region_settle(wp_region *region)
{
    settle_mark(&(visit_mark){region}, settle_begin, &region->begin);
}

static void add_visit(visit_mark *mark, const wp_deferred *end)
{
    wp_region *region = mark->region;
    /* What one step brings moves both ends alike. So only a visit with a wait costs memory. */
    bool is_known = end->step == region->begin.step;
    for (int span = 0; span < (is_known ? WP_SPAN_COUNT : WP_SPAN_CRITICAL_PATH); span++)
        add_part(region, mark->grown_ns, span, 0);
    if (!is_known) {
        wp_region_settle(region);
        settle_mark(mark, settle_end, end);
    }
    wp_step_hold(0, region->begin.step);
}

static void shift_shares(wp_segment *segment, wp_region *region, int64_t now_ns, int sign)
{
    wp_ledger *ledger = wp_ledger_in(segment);
    _Atomic wp_offset *link = &region->first_share;
    WP_EACH_THREAD (thread, segment) {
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

void wp_region_open(wp_segment *segment, wp_region *region, const wp_thread *thread, int64_t now_ns)
{
    atomic_fetch_add(&region->version, 1);
    int64_t spans_ns[WP_SPAN_COUNT];
    read_spans(segment, now_ns, spans_ns);
    for (int span = 0; span < WP_SPAN_COUNT; span++)
        WP_POKE(region->begin_ns[span], spans_ns[span]);
    region->begin = chain_of(thread, now_ns);
    wp_step_hold(region->begin.step, 0);
    shift_shares(segment, region, now_ns, -1);
    WP_BUMP(region->visits, wp_stopwatch_runs(&wp_ledger_in(segment)->measured));
    WP_POKE(region->open, true);
    atomic_fetch_add(&region->version, 1);
}

void wp_region_close(wp_segment *segment, wp_region *region, const wp_thread *thread,
                     int64_t now_ns)
{
    atomic_fetch_add(&region->version, 1);
    visit_mark mark = {region};
    read_growth(segment, region, now_ns, mark.grown_ns);
    wp_deferred end = chain_of(thread, now_ns);
    add_visit(&mark, &end);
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
    int64_t grown_ns[WP_SPAN_COUNT];
    if (open)
        read_growth(segment, region, now_ns, grown_ns);
    for (int span = 0; span < WP_SPAN_COUNT; span++)
        spans_ns[span] = WP_PEEK(region->total_ns[span]) +
                         (open ? part_of_visit(grown_ns, span, WP_PEEK(region->late_ns[span])) : 0);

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
