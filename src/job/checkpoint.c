#include "job/checkpoint.h"

#include "os/futex.h"
#include "os/periodic_thread.h"

#define LEAST_INTERVAL_NS (10 * WP_NS_PER_MS)

/* In memory that the node's ranks share. */
typedef struct {
    _Atomic uint32_t asked;    /* counts the requests */
    _Atomic uint32_t answered; /* the last request that a saved file covers */
    _Atomic uint32_t news;     /* rises when `answered` or `open` has changed */
    _Atomic bool open;
} desk;

static struct {
    _Atomic(desk *) desk;
    void (*save)(bool urgent);
    wp_periodic_thread thread;
    int64_t interval_ns, due_ns;
} checkpoints;

static void attend(void *context)
{
    desk *shared = context;
    uint32_t asked = atomic_load(&shared->asked);
    bool urgent = asked != atomic_load(&shared->answered);
    bool due = checkpoints.interval_ns && wp_monotonic_ns() >= checkpoints.due_ns;
    if (checkpoints.thread.last || !(urgent || due))
        return;
    checkpoints.save(urgent);
    /* Half a tick early, so that the tick which is meant never just misses it. */
    if (due)
        checkpoints.due_ns =
            wp_monotonic_ns() + checkpoints.interval_ns - checkpoints.thread.interval_ns / 2;
    atomic_store(&shared->answered, asked);
    wp_futex_raise(&shared->news);
}

static wp_segment *make_desk(void)
{
    wp_segment *segment = wp_segment_create(WP_SEGMENT_ROOT + WP_CACHE_LINE, true);
    if (segment)
        atomic_store(&((desk *)wp_segment_at(segment, WP_SEGMENT_ROOT))->open, true);
    return segment;
}

static void close_desk(void)
{
    desk *shared = atomic_load(&checkpoints.desk);
    if (!shared || !checkpoints.save)
        return;
    atomic_store(&shared->open, false);
    wp_futex_raise(&shared->news);
}

void wp_checkpoints_start(const wp_group *node, int64_t interval_ns, void (*save)(bool urgent))
{
    checkpoints.save = node->rank == 0 ? save : NULL;
    wp_segment *segment = wp_group_share(node, checkpoints.save ? make_desk() : NULL, true);
    desk *shared = segment ? wp_segment_at(segment, WP_SEGMENT_ROOT) : NULL;
    atomic_store(&checkpoints.desk, shared);
    if (!shared || !checkpoints.save)
        return;
    checkpoints.interval_ns = interval_ns ? WP_MAX(interval_ns, LEAST_INTERVAL_NS) : 0;
    checkpoints.due_ns = wp_monotonic_ns() + checkpoints.interval_ns;
    /* The thread wakes each second, so that it can see whether the program's own have all ended. */
    int64_t ticks = (checkpoints.interval_ns + WP_NS_PER_S - 1) / WP_NS_PER_S;
    int64_t tick_ns = ticks ? (checkpoints.interval_ns + ticks - 1) / ticks : WP_NS_PER_S;
    if (!wp_periodic_start_wakeable(&checkpoints.thread, tick_ns, attend, shared, &shared->asked))
        close_desk();
}

void wp_checkpoint_now(int64_t patience_ns)
{
    desk *shared = atomic_load(&checkpoints.desk);
    if (!shared)
        return;
    int64_t deadline_ns = wp_monotonic_ns() + patience_ns;
    uint32_t ticket = wp_futex_raise(&shared->asked), news;
    do
        news = atomic_load(&shared->news);
    while (atomic_load(&shared->open) && (int32_t)(atomic_load(&shared->answered) - ticket) < 0 &&
           wp_futex_await(&shared->news, news, deadline_ns));
}

void wp_checkpoint_last(void)
{
    wp_checkpoint_now(WP_CHECKPOINT_PATIENCE_NS);
    close_desk();
}

void wp_checkpoints_stop(void)
{
    close_desk();
    wp_periodic_stop(&checkpoints.thread);
    /* It stays mapped, since a signal handler may be reading it. */
    atomic_store(&checkpoints.desk, NULL);
}
