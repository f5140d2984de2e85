/*
 * Usage: stack-collector SEGMENT SESSION PID
 * Unwinds the samples of one process. Being a process of its own, it brings that one no library and
 * no thread, takes none of its locks, and can fail without harm.
 */
#include "code/own_program.h"
#include "os/futex.h"
#include "sampling/collector/threads.h"
#include "sampling/collector/unwinder.h"
#include "sampling/pump.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static int try_perf(wp_session *session)
{
    session->sees_kernel = wp_perf_probe(true) == 0;
    int failure = session->sees_kernel ? 0 : wp_perf_probe(false);
    if (!failure && !wp_pump_can_part_descriptors())
        return errno;
    return failure;
}

/* A filter of system calls may kill whoever asks, and this process has the program's. */
static int probe_perf(wp_session *session)
{
    pid_t child = prctl(PR_GET_SECCOMP) > 0 ? fork() : -1;
    if (child == 0)
        _exit(try_perf(session));
    int status = 0;
    if (child > 0 && (waitpid(child, &status, 0) != child || !WIFEXITED(status)))
        return EPERM;
    return try_perf(session);
}

static bool is_gone(const wp_session *session)
{
    return kill(session->pid, 0) != 0 && errno == ESRCH;
}

/* False after the last. */
static bool collect_round(wp_session *session, wp_pump *pump)
{
    bool has_ended = atomic_load(&session->stage) == WP_SESSION_ENDED;
    bool is_last = has_ended || is_gone(session);
    /* The pump may be waiting for room. */
    if (has_ended && wp_session_has_pump_thread(session) && wp_threads_collect(INT64_MAX))
        wp_await_stage(&session->pump_stage, WP_HELPER_DONE, wp_monotonic_ns() + WP_NS_PER_S / 4);
    is_last |= pump && !wp_pump_round(pump);
    /* Only the end of a gap between two polls tells whether that was work. */
    int64_t now_ns = wp_monotonic_ns();
    is_last |= !wp_threads_collect(is_last ? INT64_MAX : now_ns - WP_NS_PER_MS);
    WP_POKE(session->collected_ns, now_ns);
    WP_POKE(session->collector_cpu_ns, wp_thread_cpu_ns());
    return !is_last;
}

static void collect(wp_segment *segment, wp_session *session)
{
    while (!wp_futex_await(&session->bell, 0, wp_session_next_round_ns(session)))
        if (is_gone(session))
            return;
    if (!WP_PEEK(session->period_ns))
        return;
    bool pumps = session->sampler == WP_SAMPLER_PERF && !wp_session_has_pump_thread(session);
    wp_pump *pump = pumps ? wp_pump_open(segment, session) : NULL;
    /* The pump's thread rings once it has moved the samples. */
    int64_t delay_ns = wp_session_has_pump_thread(session) ? 50 * WP_NS_PER_MS : 0;
    wp_threads_open(segment, session);
    for (uint32_t rung = atomic_load(&session->bell); collect_round(session, pump);) {
        wp_futex_await(&session->bell, rung, wp_session_next_round_ns(session) + delay_ns);
        rung = atomic_load(&session->bell);
    }
}

static void set_limits(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGCHLD, SIG_DFL);
}

int main(int count, char **words)
{
    wp_own_program_begin();
    set_limits();
    wp_segment *segment = count == 4 ? wp_segment_attach_word(words[1]) : NULL;
    wp_session *session =
        segment ? wp_segment_at(segment, (wp_offset)strtoul(words[2], NULL, 10)) : NULL;
    if (!session)
        return EXIT_FAILURE;
    if (wp_unwinder_open(segment, session)) {
        session->perf_errno = probe_perf(session);
        wp_enter_stage(&session->collector_stage, WP_HELPER_READY);
        collect(segment, session);
    }
    wp_enter_stage(&session->collector_stage, WP_HELPER_DONE);
    return 0;
}
