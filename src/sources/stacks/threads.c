#include "sources/stacks/threads.h"

#include "base/scoped.h"
#include "os/stack.h"
#include "settings/settings.h"
#include "sources/stacks/own_thread.h"
#include "sources/stacks/timer.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* To join takes some 0.3 ms. Beyond the first ones, threads may spend 0.3% of the time on that. */
enum { FIRST_JOINS = 256 };
#define NS_PER_JOIN (100 * WP_NS_PER_MS)

static struct {
    pthread_key_t exit_key;
    bool has_exit_key;
    int seccomp_mode; /* under which the collector has tried perf */
    int64_t opened_ns;
    _Atomic int64_t joins;
} threads;

static void release(void)
{
    wp_own_thread *own = &wp_this_sampled;
    own->times_calls = false;
    wp_timer_stop();
    wp_ticks_watch(NULL, NULL);
    wp_perf_ring_unmap(&own->ring);
    *own = (wp_own_thread){0};
}

static void leave(void *unused)
{
    (void)unused;
    WP_KEEP_ERRNO;
    wp_sampled_thread *shared = wp_this_sampled.shared;
    if (shared)
        wp_ticks_look(WP_PEEK(shared->counts) ? WP_TICK_WAITING : WP_TICK_UNCOUNTED);
    release();
    if (!shared)
        return;
    shared->left_ns = wp_monotonic_ns();
    shared->left_run_ns = wp_thread_cpu_ns();
    atomic_store(&shared->state, WP_THREAD_LEFT);
}

bool wp_sampled_threads_open(void)
{
    threads.opened_ns = wp_monotonic_ns();
    threads.seccomp_mode = prctl(PR_GET_SECCOMP);
    threads.joins = 0;
    return threads.has_exit_key =
               threads.has_exit_key || pthread_key_create(&threads.exit_key, leave) == 0;
}

void wp_sampled_thread_forget(void)
{
    wp_this_sampled.ring = (wp_perf_ring){0};
    release();
}

static wp_sampled_thread *add_entry(wp_segment *segment, wp_session *session, uint32_t *index)
{
    wp_offset offset = wp_sampling_allocate_thread(segment);
    *index = atomic_load(&session->thread_count);
    while (offset && *index < WP_SAMPLED_THREADS &&
           !atomic_compare_exchange_weak(&session->thread_count, index, *index + 1))
        continue;
    if (!offset || *index == WP_SAMPLED_THREADS)
        return NULL;
    wp_sampled_thread *entry = wp_segment_at(segment, offset);
    entry->log.owner = wp_tick_reference((uint64_t)session->rank, *index, 0);
    entry->log.open = WP_FIRST_TICK_NUMBER;
    atomic_store(&session->threads[*index], offset);
    return entry;
}

static wp_sampled_thread *claim_entry(wp_segment *segment, wp_session *session, uint32_t *index)
{
    for (*index = 0; *index < atomic_load(&session->thread_count); ++*index) {
        wp_sampled_thread *entry = wp_follow(segment, &session->threads[*index]);
        if (entry && atomic_compare_exchange_strong(&entry->state, &(int){WP_THREAD_FREE},
                                                    WP_THREAD_CLAIMED))
            return entry;
    }
    return add_entry(segment, session, index);
}

/* If the collector has died, another user may have taken its address. */
static bool reach_collector(int connection, const wp_session *session)
{
    struct ucred peer;
    return connect(connection, (const void *)&session->address, session->address_size) == 0 &&
           getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

static bool send_ring(const wp_session *session, wp_ring_notice notice, int event)
{
    wp_ring_control control = {.header = {CMSG_LEN(sizeof event), SOL_SOCKET, SCM_RIGHTS}};
    __builtin_memcpy(CMSG_DATA(&control.header), &event, sizeof event);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_sent = reach_collector(connection, session) &&
                   sendmsg(connection, WP_RING_MESSAGE(&notice, &control), MSG_NOSIGNAL) > 0;
    if (connection >= 0)
        close(connection);
    return is_sent;
}

/* The mapping keeps the event, so the program has all its descriptors. */
static bool start_perf(wp_own_thread *own, uint32_t index)
{
    int event = wp_perf_ring_open(&own->ring, 0, WP_PEEK(own->session->period_ns),
                                  own->session->sees_kernel);
    if (event < 0)
        return false;
    bool is_sent = send_ring(own->session, (wp_ring_notice){index, own->ring.bytes}, event);
    close(event);
    return is_sent;
}

static void fill_entry(wp_sampled_thread *entry)
{
    entry->tid = gettid();
    entry->counts = entry->is_first = entry->is_paused = false;
    entry->slot = 0;
    entry->first_tick = WP_PEEK(entry->log.open);
    wp_thread_cpu_time(&entry->began_cpu, getpid(), entry->tid);
    entry->began_cpu.run_ns = wp_thread_cpu_ns();
    entry->began_ns = wp_monotonic_ns();
}

static bool start(wp_own_thread *own, wp_segment *segment)
{
    uint32_t index;
    /* A filter that the program has set since may kill it for calls that it never makes. */
    if (prctl(PR_GET_SECCOMP) != threads.seccomp_mode ||
        threads.joins >= FIRST_JOINS + (wp_monotonic_ns() - threads.opened_ns) / NS_PER_JOIN ||
        pthread_setspecific(threads.exit_key, own) != 0 ||
        !(own->shared = claim_entry(segment, own->session, &index)))
        return false;
    threads.joins++;
    wp_stack_size();
    fill_entry(own->shared);
    bool uses_perf = own->session->sampler == WP_SAMPLER_PERF;
    if (!(uses_perf ? start_perf(own, index) : wp_timer_start()))
        return false;
    wp_ticks_watch(uses_perf ? wp_perf_ring_head(&own->ring) : &own->shared->copies_made,
                   &own->shared->log);
    own->owed_ns = WP_PEEK(own->session->period_ns) / 2;
    atomic_store(&own->shared->state, WP_THREAD_LIVE);
    return true;
}

wp_sampled_thread *wp_sampled_thread_join(wp_segment *segment, wp_session *session)
{
    wp_own_thread *own = &wp_this_sampled;
    if (own->session == session)
        return own->shared;
    WP_KEEP_ERRNO;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    release();
    own->session = session;
    if (!start(own, segment)) {
        wp_sampled_thread *entry = own->shared;
        release();
        own->session = session;
        if (entry)
            atomic_store(&entry->state, WP_THREAD_FREE);
        session->unsampled_threads++;
    }
    pthread_setcancelstate(cancellation, NULL);
    return own->shared;
}
