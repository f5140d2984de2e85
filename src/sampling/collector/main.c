/*
 * Usage: stack-collector SEGMENT SESSION PID
 * Unwinds the samples of one process. Being a process of its own, it brings that one no library and
 * no thread, takes none of its locks, and can fail without harm.
 */
#include "code/own_program.h"
#include "os/futex.h"
#include "sampling/collector/threads.h"
#include "sampling/collector/unwinder.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static int try_perf(wp_session *session)
{
    session->sees_kernel = wp_perf_probe(true) == 0;
    return session->sees_kernel ? 0 : wp_perf_probe(false);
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

static void enter_stage(wp_session *session, wp_collector_stage stage)
{
    atomic_store(&session->collector_stage, stage);
    wp_futex_wake(&session->collector_stage);
}

/* All collectors of a node wake at the same times, so that ranks do not wait for each in turn. */
static int64_t next_round_ns(const wp_session *session)
{
    enum { PERIODS = 8 };
    int64_t gap_ns = PERIODS * WP_PEEK(session->period_ns);
    gap_ns = gap_ns ? WP_MIN(gap_ns, WP_NS_PER_S / 2) : WP_NS_PER_S / 2;
    return (wp_monotonic_ns() / gap_ns + 1) * gap_ns;
}

static void collect(wp_session *session)
{
    for (bool is_last = false; !is_last;) {
        uint32_t stage = atomic_load(&session->stage);
        if (stage != WP_SESSION_ENDED)
            wp_futex_await(&session->stage, stage, next_round_ns(session));
        stage = atomic_load(&session->stage);
        is_last = stage == WP_SESSION_ENDED || (kill(session->pid, 0) != 0 && errno == ESRCH);
        /* Only the end of a gap between two polls tells whether that was work. */
        int64_t now_ns = wp_monotonic_ns(), until_ns = is_last ? INT64_MAX : now_ns - WP_NS_PER_MS;
        if (stage != WP_SESSION_PREPARED && !wp_threads_collect(until_ns))
            return;
        WP_POKE(session->collected_ns, now_ns);
        WP_POKE(session->collector_cpu_ns, wp_thread_cpu_ns());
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
    if (wp_threads_listen(segment, session) && wp_unwinder_open(segment, session)) {
        session->perf_errno = probe_perf(session);
        enter_stage(session, WP_COLLECTOR_READY);
        collect(session);
        wp_threads_stop();
    }
    enter_stage(session, WP_COLLECTOR_DONE);
    return 0;
}
