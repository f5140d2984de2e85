#include "sources/stacks/pump_thread.h"

#include "os/futex.h"
#include "os/process.h"
#include "sampling/pump.h"

#define THREAD_NAME "wattpath"
#define PATIENCE_NS (250 * WP_NS_PER_MS)

static void pump_until_end(wp_session *session, wp_pump *pump)
{
    int64_t due_ns = wp_session_next_round_ns(session);
    for (int64_t look_ns = wp_monotonic_ns() + WP_NS_PER_S, start_ns = look_ns;;) {
        uint32_t rung = atomic_load(&session->pump_bell);
        bool is_last = atomic_load(&session->stage) == WP_SESSION_ENDED;
        wp_pump_round(pump);
        WP_POKE(session->pump_cpu_ns, wp_thread_cpu_ns());
        wp_enter_stage(&session->pump_stage, WP_HELPER_READY);
        /* A program whose main thread has called pthread_exit ends only with its last thread. */
        int64_t now_ns = wp_monotonic_ns();
        if (is_last || (now_ns >= look_ns && wp_process_has_only(THREAD_NAME)))
            return;
        if (now_ns >= look_ns)
            look_ns = now_ns + WP_MIN(WP_NS_PER_S + (now_ns - start_ns) / 8, 5 * WP_NS_PER_S);
        if (now_ns >= due_ns) {
            due_ns = wp_session_next_round_ns(session);
            wp_futex_raise(&session->bell);
        }
        wp_futex_await(&session->pump_bell, rung, due_ns);
    }
}

static void *run(void *segment)
{
    wp_session *session = wp_session_in(segment);
    wp_pump *pump = wp_pump_part_descriptors() == 0 ? wp_pump_open(segment, session) : NULL;
    if (pump) {
        pump_until_end(session, pump);
        wp_pump_close(pump);
    }
    return NULL;
}

/* The last thread to end runs the program's exit handlers, and needs its descriptors for that. */
static void *outlast_pump(void *segment)
{
    wp_session *session = wp_session_in(segment);
    pthread_setname_np(pthread_self(), THREAD_NAME);
    pthread_t pump;
    if (wp_start_quiet_thread(&pump, run, segment))
        pthread_join(pump, NULL);
    wp_enter_stage(&session->pump_stage, WP_HELPER_DONE);
    return NULL;
}

void wp_pump_thread_start(wp_segment *segment)
{
    wp_session *session = wp_session_in(segment);
    pthread_t thread;
    if (wp_start_quiet_thread(&thread, outlast_pump, segment))
        pthread_detach(thread);
    else
        wp_enter_stage(&session->pump_stage, WP_HELPER_DONE);
    wp_await_stage(&session->pump_stage, WP_HELPER_READY, wp_monotonic_ns() + PATIENCE_NS);
    if (atomic_load(&session->pump_stage) == WP_HELPER_DONE)
        session->unsampled_threads++;
}

void wp_pump_thread_await(wp_session *session)
{
    if (wp_session_has_pump_thread(session))
        wp_await_stage(&session->pump_stage, WP_HELPER_DONE, wp_monotonic_ns() + PATIENCE_NS);
}
