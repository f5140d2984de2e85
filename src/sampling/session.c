#include "sampling/session.h"

#include "launch/launcher.h"
#include "os/futex.h"

#include <stdlib.h>

enum { SPARE_THREADS = 24, PATH_BYTES = 1 << 20 };

int64_t wp_expected_threads(void)
{
    const char *team = getenv("OMP_NUM_THREADS");
    int64_t cpus =
        sysconf(_SC_NPROCESSORS_ONLN) / WP_MAX(wp_launch_from_environment().local_size, 1);
    return WP_MIN(WP_MAX(team ? strtoll(team, NULL, 10) : 1, cpus), WP_SAMPLED_THREADS);
}

wp_segment *wp_sampling_segment_create(int sessions)
{
    int64_t threads = WP_MIN(SPARE_THREADS + 2 * wp_expected_threads(), WP_SAMPLED_THREADS);
    size_t one_bytes = sizeof(wp_session) + sizeof(wp_sampled_thread) + PATH_BYTES;
    wp_segment *segment = wp_segment_create(
        (size_t)sessions * one_bytes + (size_t)threads * sizeof(wp_sampled_thread), true);
    if (segment)
        wp_segment_allocate(segment, sizeof(wp_sampling_root));
    return segment;
}

/* It leaves room for the names of files. */
static wp_sampled_thread *add_thread(wp_segment *segment, wp_session *session)
{
    if (atomic_load(&segment->used) + sizeof(wp_sampled_thread) + PATH_BYTES / 2 > segment->size)
        return NULL;
    wp_offset offset = wp_segment_allocate(segment, sizeof(wp_sampled_thread));
    uint32_t index = atomic_load(&session->thread_count);
    while (offset && index < WP_SAMPLED_THREADS &&
           !atomic_compare_exchange_weak(&session->thread_count, &index, index + 1))
        continue;
    if (!offset || index == WP_SAMPLED_THREADS)
        return NULL;
    wp_sampled_thread *thread = wp_segment_at(segment, offset);
    thread->log.owner = wp_tick_reference((uint64_t)session->rank, index, 0);
    thread->log.open = WP_FIRST_TICK_NUMBER;
    atomic_store(&session->threads[index], offset);
    return thread;
}

static wp_sampled_thread *find_free_thread(wp_segment *segment, const wp_session *session)
{
    for (uint32_t i = 0; i < atomic_load(&session->thread_count); i++) {
        wp_sampled_thread *thread = wp_follow(segment, &session->threads[i]);
        if (thread && atomic_compare_exchange_strong(&thread->state, &(int){WP_THREAD_FREE},
                                                     WP_THREAD_CLAIMED))
            return thread;
    }
    return NULL;
}

wp_sampled_thread *wp_sampled_thread_claim(wp_segment *segment, pid_t tid, int64_t run_ns)
{
    wp_session *session = wp_session_in(segment);
    wp_sampled_thread *thread = session ? find_free_thread(segment, session) : NULL;
    if (!thread && !(session && (thread = add_thread(segment, session))))
        return NULL;
    thread->tid = tid;
    thread->counts = thread->is_first = false;
    thread->is_paused = true;
    thread->slot = 0;
    thread->log.head = NULL;
    thread->log.has_head = false;
    thread->first_tick = WP_PEEK(thread->log.open);
    thread->began_run_ns = run_ns;
    thread->began_ns = wp_monotonic_ns();
    return thread;
}

void wp_sampled_thread_leave(wp_sampled_thread *thread, int64_t run_ns)
{
    thread->left_ns = wp_monotonic_ns();
    thread->left_run_ns = run_ns;
    atomic_store(&thread->state, WP_THREAD_LEFT);
}

wp_session *wp_session_in(wp_segment *segment)
{
    return segment ? wp_follow(segment, &wp_sampling_root_in(segment)->session) : NULL;
}

void wp_session_end(wp_session *session)
{
    atomic_store(&session->stage, WP_SESSION_ENDED);
    wp_futex_raise(&session->pump_bell);
    wp_futex_raise(&session->bell);
}

void wp_enter_stage(_Atomic uint32_t *helper, wp_helper_stage stage)
{
    if (atomic_exchange(helper, stage) != stage)
        wp_futex_wake(helper);
}

bool wp_await_stage(_Atomic uint32_t *helper, wp_helper_stage stage, int64_t deadline_ns)
{
    for (uint32_t seen; (seen = atomic_load(helper)) < stage;)
        if (!wp_futex_await(helper, seen, deadline_ns))
            return false;
    return true;
}

int64_t wp_session_next_round_ns(const wp_session *session)
{
    /* The rest of the room is for a helper that comes late. A timer shares it with timed calls. */
    int64_t period_ns = WP_PEEK(session->period_ns);
    bool needs_half = session->sampler != WP_SAMPLER_PERF || period_ns < 20 * WP_NS_PER_MS;
    int64_t gap_ns = (needs_half ? WP_COPIES / 2 : 3 * WP_COPIES / 4) * period_ns;
    gap_ns = gap_ns ? WP_MIN(gap_ns, WP_NS_PER_S / 2) : WP_NS_PER_S / 2;
    return (wp_monotonic_ns() / gap_ns + 1) * gap_ns;
}

void wp_session_add_marker(wp_session *session, bool on)
{
    uint64_t count = atomic_load(&session->marker_count);
    if (on == count % 2)
        return;
    bool runs;
    int64_t now_ns = wp_monotonic_ns();
    wp_sampled_marker *marker = &session->markers[count % WP_MARKERS];
    WP_POKE(marker->measured_ns, wp_session_measured_ns(session, now_ns, &runs));
    WP_POKE(marker->time_ns, now_ns);
    atomic_store(&session->marker_count, count + 1);
}

int64_t wp_session_measured_ns(const wp_session *session, int64_t time_ns, bool *runs)
{
    uint64_t count = atomic_load(&session->marker_count), number = count;
    *runs = false;
    /* The oldest are about to be written over. */
    while (number > 0 && count - number < WP_MARKERS - WP_MARKERS / 8) {
        const wp_sampled_marker *marker = &session->markers[--number % WP_MARKERS];
        int64_t since_ns = time_ns - WP_PEEK(marker->time_ns);
        if (since_ns < 0)
            continue;
        *runs = number % 2 == 0;
        return WP_PEEK(marker->measured_ns) + (*runs ? since_ns : 0);
    }
    return number ? -1 : 0;
}

static const wp_energy_point *point_at(const wp_session *session, uint64_t number)
{
    return &session->points[number % WP_ENERGY_POINTS];
}

void wp_session_add_energy(wp_session *session, int64_t useful_ns, double joules)
{
    uint64_t count = atomic_load(&session->point_count);
    /* A slow sensor's interval stays open until it moves. */
    const wp_energy_point *last = count ? point_at(session, count - 1) : NULL;
    if (last && (joules == WP_PEEK(last->joules) || useful_ns <= WP_PEEK(last->useful_ns)))
        return;
    wp_energy_point *point = &session->points[count % WP_ENERGY_POINTS];
    WP_POKE(point->time_ns, wp_monotonic_ns());
    WP_POKE(point->useful_ns, useful_ns);
    WP_POKE(point->joules, joules);
    atomic_store(&session->point_count, count + 1);
}

double wp_session_joules_per_ns(const wp_session *session, int64_t begin_ns, int64_t end_ns)
{
    uint64_t count = atomic_load(&session->point_count);
    if (count < 2)
        return -1;
    uint64_t oldest = count - WP_MIN(count, WP_ENERGY_POINTS - WP_ENERGY_POINTS / 8);
    uint64_t last = count - 1;
    while (last > oldest + 1 && WP_PEEK(point_at(session, last - 1)->time_ns) >= end_ns)
        last--;
    uint64_t first = last - 1;
    while (first > oldest && WP_PEEK(point_at(session, first)->time_ns) > begin_ns)
        first--;
    const wp_energy_point *from = point_at(session, first), *to = point_at(session, last);
    /* A thread that starts late takes a part of the others' past, so the joules can fall. */
    double joules = WP_PEEK(to->joules) - WP_PEEK(from->joules);
    return joules > 0 ? joules / (double)(WP_PEEK(to->useful_ns) - WP_PEEK(from->useful_ns)) : -1;
}
