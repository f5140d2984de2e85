#include "job/checkpoint.h"

#include "os/futex.h"
#include "os/periodic_thread.h"

/* In memory that the node's ranks share. */
typedef struct {
    _Atomic uint32_t asked;    /* counts the requests */
    _Atomic uint32_t answered; /* the last request that a saved file covers */
    _Atomic uint32_t news;     /* rises when `answered` or `open` has changed */
    _Atomic bool open;
    _Atomic bool is_ending; /* a rank is about to die */
} desk;

static struct {
    _Atomic(desk *) desk;
    void (*save)(const wp_checkpoint *);
    wp_periodic_thread thread;
    wp_schedule schedule;
} checkpoints;

static void attend(void *context)
{
    desk *shared = context;
    uint32_t asked = atomic_load(&shared->asked);
    wp_checkpoint checkpoint =
        wp_schedule_plan(&checkpoints.schedule, asked != atomic_load(&shared->answered));
    if (checkpoints.thread.last || !(checkpoint.is_urgent || checkpoint.number))
        return;
    if (checkpoint.is_urgent && atomic_load(&shared->is_ending))
        checkpoint.next_ns = 0;
    checkpoints.save(&checkpoint);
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

void wp_checkpoints_start(const wp_group *node, int64_t interval_ns,
                          void (*save)(const wp_checkpoint *))
{
    checkpoints.save = node->rank == 0 ? save : NULL;
    wp_segment *segment = wp_group_share(node, checkpoints.save ? make_desk() : NULL, true);
    desk *shared = segment ? wp_segment_at(segment, WP_SEGMENT_ROOT) : NULL;
    atomic_store(&checkpoints.desk, shared);
    if (!shared || !checkpoints.save)
        return;
    /* The thread wakes each second, so that it can see whether the program's own have all ended. */
    checkpoints.schedule = wp_schedule_start(interval_ns);
    if (!wp_periodic_start_wakeable(&checkpoints.thread, checkpoints.schedule.tick_ns, attend,
                                    shared, &shared->asked))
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
    desk *shared = atomic_load(&checkpoints.desk);
    if (shared)
        atomic_store(&shared->is_ending, true);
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
