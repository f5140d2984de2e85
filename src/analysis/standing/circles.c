#include "analysis/standing/circles.h"

#include "analysis/parts/lists.h"
#include "base/clock.h"

/* In a shorter one, the messages may just be on their way. */
#define LEAST_WAIT_NS WP_NS_PER_S

/* A rank's oldest wait for one other. */
typedef struct rank_wait {
    int64_t rank, peer, age_ns;
    const struct rank_wait *walk; /* where the first walk that came here had begun */
} rank_wait;

/* WP_UNKNOWN unless the thread surely waits for one rank. A root need not be who is missing. */
static int64_t only_peer(const wp_stands *stands, const wp_thread_stand *thread)
{
    const wp_stand_record *record = &thread->record;
    if (record->awaits_more || record->has_died || record->age_ns < LEAST_WAIT_NS ||
        wp_polls_seldom(thread) || !thread->awaited_count)
        return WP_UNKNOWN;
    int64_t peer = wp_awaited_of(stands, thread, 0)->rank;
    for (size_t i = 0; i < thread->awaited_count; i++) {
        const wp_awaited_record *awaited = wp_awaited_of(stands, thread, i);
        if (awaited->rank != peer ||
            (awaited->role != WP_AWAITED_TO && awaited->role != WP_AWAITED_FROM))
            return WP_UNKNOWN;
    }
    return peer;
}

static bool list_waits(wp_map *waits, const wp_stands *stands)
{
    for (size_t i = 0; i < stands->threads.count; i++) {
        const wp_thread_stand *thread = &stands->threads.items[i];
        int64_t peer = only_peer(stands, thread);
        if (peer == WP_UNKNOWN)
            continue;
        rank_wait *own = wp_map_get(waits, (uint64_t)thread->rank);
        if (!own && !(own = wp_map_add_new(waits, (uint64_t)thread->rank, sizeof *own)))
            return false;
        if (thread->record.age_ns > own->age_ns)
            *own = (rank_wait){thread->rank, peer, thread->record.age_ns};
    }
    return true;
}

static rank_wait *next_of(const wp_map *waits, const rank_wait *own)
{
    return wp_map_get(waits, (uint64_t)own->peer);
}

/* One of the circle that `start` leads to, unless there is none or an earlier walk has found it. */
static const rank_wait *walk_from(const wp_map *waits, rank_wait *start)
{
    if (start->walk)
        return NULL;
    rank_wait *at = start;
    for (; at && !at->walk; at = next_of(waits, at))
        at->walk = start;
    return at && at->walk == start ? at : NULL;
}

static bool add_circle(wp_circles *circles, const wp_map *waits, const rank_wait *any)
{
    const rank_wait *first = any;
    for (const rank_wait *at = next_of(waits, any); at != any; at = next_of(waits, at))
        first = at->rank < first->rank ? at : first;
    wp_circle *circle = WP_ARRAY_ADD(*circles);
    const rank_wait *at = first;
    do {
        if (!circle || !WP_ADD_COPY(*circle, at->rank))
            return false;
    } while ((at = next_of(waits, at)) != first);
    return true;
}

static int by_first_rank(const void *a, const void *b)
{
    const wp_circle *left = a, *right = b;
    return WP_ORDER(left->items[0], right->items[0]);
}

bool wp_circles_find(wp_circles *circles, const wp_stands *stands)
{
    *circles = (wp_circles){0};
    wp_map waits = {0};
    bool whole = list_waits(&waits, stands);
    size_t cursor = 0;
    for (rank_wait *start; whole && (start = wp_map_next(&waits, &cursor));) {
        const rank_wait *member = walk_from(&waits, start);
        whole = !member || add_circle(circles, &waits, member);
    }
    wp_map_clear(&waits, free);
    if (whole)
        WP_SORT(*circles, by_first_rank);
    return whole;
}

void wp_circles_release(wp_circles *circles)
{
    for (size_t i = 0; i < circles->count; i++)
        free(circles->items[i].items);
    free(circles->items);
}
