#include "sources/stacks/threads.h"

#include "base/scoped.h"
#include "os/futex.h"
#include "os/stack.h"
#include "sources/stacks/own_thread.h"
#include "sources/stacks/timer.h"

#include <unistd.h>

/* A perf event takes some 0.3 ms to open. After the first ones, that may be 0.3% of the time. */
enum { FIRST_JOINS = 256 };
#define NS_PER_JOIN (100 * WP_NS_PER_MS)

static struct {
    pthread_key_t exit_key;
    bool has_exit_key;
    int64_t opened_ns;
    _Atomic int64_t joins;
} threads;

/* A forked child has neither the ring nor the entry. */
static wp_sampled_thread *own_entry(void)
{
    const wp_own_thread *own = &wp_this_sampled;
    return own->shared && own->session->pid == getpid() ? own->shared : NULL;
}

static void release(void)
{
    wp_own_thread *own = &wp_this_sampled;
    own->times_calls = false;
    wp_timer_stop();
    wp_ticks_watch(NULL);
    if (own_entry() && atomic_load(&own->session->pump_stage) == WP_HELPER_DONE)
        wp_perf_ring_unmap(&own->shared->left_ring);
    *own = (wp_own_thread){0};
}

static void leave(void *unused)
{
    (void)unused;
    WP_KEEP_ERRNO;
    wp_sampled_thread *shared = own_entry();
    if (shared)
        wp_ticks_look(WP_PEEK(shared->counts) ? WP_TICK_WAITING : WP_TICK_UNCOUNTED);
    release();
    if (shared)
        wp_sampled_thread_leave(shared, wp_thread_cpu_ns());
}

bool wp_sampled_threads_open(void)
{
    threads.opened_ns = wp_monotonic_ns();
    threads.joins = -wp_expected_threads();
    return threads.has_exit_key =
               threads.has_exit_key || pthread_key_create(&threads.exit_key, leave) == 0;
}

void wp_sampled_thread_forget(void)
{
    release();
}

static bool start(wp_own_thread *own, wp_segment *segment)
{
    wp_session *session = own->session;
    if (atomic_load(&session->is_confined) ||
        threads.joins >= FIRST_JOINS + (wp_monotonic_ns() - threads.opened_ns) / NS_PER_JOIN ||
        pthread_setspecific(threads.exit_key, own) != 0 ||
        !(own->shared = wp_sampled_thread_claim(segment, gettid(), wp_thread_cpu_ns())))
        return false;
    threads.joins++;
    wp_stack_size();
    wp_ticks_watch(&own->shared->log);
    if (session->sampler == WP_SAMPLER_TIMER && !wp_timer_start())
        return false;
    own->owed_ns = WP_PEEK(session->period_ns) / 2;
    atomic_store(&own->shared->state, WP_THREAD_LIVE);
    if (session->sampler == WP_SAMPLER_PERF && atomic_load(&session->stage) == WP_SESSION_SAMPLING)
        wp_futex_raise(wp_session_has_pump_thread(session) ? &session->pump_bell : &session->bell);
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
