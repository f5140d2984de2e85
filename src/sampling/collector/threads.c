#include "sampling/collector/threads.h"

#include "base/files.h"
#include "sampling/collector/samples.h"
#include "settings/settings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static struct {
    wp_segment *segment, *ledger;
    wp_session *session;
    int listener;
    /* In the order of the session's two lists. One without a tid is not in use. */
    wp_watched_thread own[WP_SAMPLED_THREADS], early[WP_EARLY_THREADS];
    int64_t early_run_ns[WP_EARLY_THREADS], early_due_ns, first_look_ns;
    uint32_t most_samples;
} all;

bool wp_threads_listen(wp_segment *segment, wp_session *session)
{
    all.segment = segment;
    all.session = session;
    all.listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
    /* With no name, the kernel chooses one that is in no file system. */
    session->address.sun_family = AF_UNIX;
    session->address_size = sizeof session->address;
    struct sockaddr *address = (struct sockaddr *)&session->address;
    return bind(all.listener, address, sizeof(sa_family_t)) == 0 &&
           getsockname(all.listener, address, &session->address_size) == 0 &&
           listen(all.listener, WP_SAMPLED_THREADS) == 0;
}

static void forget(wp_watched_thread *thread)
{
    if (thread->ring.page) {
        ioctl(thread->event, PERF_EVENT_IOC_DISABLE, 0);
        close(thread->event);
    }
    if (thread->tid && thread->schedule >= 0)
        close(thread->schedule);
    wp_perf_ring_unmap(&thread->ring);
    *thread = (wp_watched_thread){0};
}

static bool is_from_process(int connection)
{
    struct ucred peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.pid == all.session->pid;
}

static void receive_ring(int connection)
{
    wp_ring_notice notice;
    wp_ring_control control = {0};
    /* A thread sends just after it has connected, but may lose its core in between. */
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 200000},
               sizeof(struct timeval));
    if (recvmsg(connection, WP_RING_MESSAGE(&notice, &control), 0) != sizeof notice ||
        control.header.cmsg_type != SCM_RIGHTS)
        return;
    int event;
    __builtin_memcpy(&event, CMSG_DATA(&control.header), sizeof event);
    wp_watched_thread *thread = &all.own[notice.thread % WP_SAMPLED_THREADS];
    if (!thread->ring.page && wp_perf_ring_map(&thread->ring, event, notice.ring_bytes))
        thread->event = event;
    else
        close(event);
}

static void receive_rings(void)
{
    for (int connection; (connection = accept(all.listener, NULL, NULL)) >= 0; close(connection))
        if (is_from_process(connection))
            receive_ring(connection);
}

static void welcome(wp_watched_thread *thread, wp_sampled_thread *shared)
{
    char path[PATH_MAX];
    bool runs, uses_perf = all.session->sampler == WP_SAMPLER_PERF;
    if (uses_perf && !thread->ring.page)
        receive_rings();
    if (uses_perf && !thread->ring.page)
        atomic_store(&all.session->is_partial, true);
    thread->shared = shared;
    thread->tid = shared->tid;
    thread->tick = shared->first_tick;
    thread->schedule = wp_path(path, "/proc/%d/task/%d/schedstat", all.session->pid, shared->tid)
                           ? open(path, O_RDONLY)
                           : -1;
    thread->cpu = shared->began_cpu;
    thread->read_ns = shared->began_ns;
    thread->measured_ns = wp_session_measured_ns(all.session, shared->began_ns, &runs);
    for (uint32_t i = 0; i < all.session->early_count; i++)
        if (all.session->early_tids[i] == shared->tid) {
            forget(&all.early[i]);
            all.session->early_tids[i] = 0;
        }
}

/* The kernel's figures go with the thread. Where it has not left them, its last samples stand in.
 */
static wp_cpu_time find_cpu_time(wp_watched_thread *thread, bool has_left)
{
    char text[96] = "", *rest;
    if (has_left)
        return (wp_cpu_time){thread->shared->left_run_ns, thread->cpu.wait_ns};
    thread->is_gone = pread(thread->schedule, text, sizeof text - 1, 0) <= 0;
    if (thread->is_gone)
        return (wp_cpu_time){thread->cpu.run_ns + thread->unread_run_ns, thread->cpu.wait_ns};
    int64_t run_ns = strtoll(text, &rest, 10);
    return (wp_cpu_time){run_ns, strtoll(rest, NULL, 10)};
}

/* What it has had of a CPU is taken to be spread evenly over both sides of any marker. */
static void read_cpu(wp_watched_thread *thread, bool has_left)
{
    if (thread->is_gone && !has_left)
        return;
    int64_t now_ns = has_left ? thread->shared->left_ns : wp_monotonic_ns();
    wp_cpu_time cpu = find_cpu_time(thread, has_left);
    thread->unread_run_ns = 0;
    bool runs;
    int64_t measured_ns = wp_session_measured_ns(all.session, now_ns, &runs);
    double life_ns = (double)WP_MAX(measured_ns - thread->measured_ns, 0);
    double share = WP_MIN(life_ns / (double)WP_MAX(now_ns - thread->read_ns, 1), 1);
    thread->sums.life_ns += life_ns;
    if (atomic_load(&thread->shared->is_paused))
        thread->sums.missed_ns += share * (double)(cpu.run_ns - thread->cpu.run_ns);
    thread->sums.run_ns += share * (double)(cpu.run_ns - thread->cpu.run_ns);
    thread->sums.queued_ns += share * (double)(cpu.wait_ns - thread->cpu.wait_ns);
    thread->cpu = cpu;
    thread->read_ns = now_ns;
    thread->measured_ns = WP_MAX(measured_ns, thread->measured_ns);
}

static void hand_in(wp_sampled_time *sums)
{
    wp_sampled_time *total = &all.session->sums;
    total->life_ns += sums->life_ns;
    total->run_ns += sums->run_ns;
    total->queued_ns += sums->queued_ns;
    total->all_ns += sums->all_ns;
    total->computing_ns += sums->computing_ns;
    total->system_ns += sums->system_ns;
    total->calls_system_ns += sums->calls_system_ns;
    total->calls_blocked_ns += sums->calls_blocked_ns;
    total->missed_ns += sums->missed_ns;
    *sums = (wp_sampled_time){0};
}

/* Adds to `tails_ns`. */
static bool collect_own(uint32_t index, int64_t until_ns, double *tails_ns)
{
    wp_watched_thread *thread = &all.own[index];
    wp_sampled_thread *shared = wp_follow(all.segment, &all.session->threads[index]);
    int state = shared ? atomic_load(&shared->state) : WP_THREAD_FREE;
    bool has_left = state == WP_THREAD_LEFT;
    if (state != WP_THREAD_LIVE && !has_left)
        return true;
    if (!thread->tid)
        welcome(thread, shared);
    if (!wp_take_samples(all.session, all.ledger, thread, has_left ? INT64_MAX : until_ns))
        return false;
    read_cpu(thread, has_left);
    all.most_samples = WP_MAX(all.most_samples, thread->samples_in_epoch);
    double tail_ns = (double)WP_MIN(thread->cpu.run_ns - shared->began_cpu.run_ns,
                                    WP_PEEK(all.session->period_ns) / 2);
    thread->sums.missed_ns += has_left ? tail_ns : 0;
    if (atomic_load(&shared->counts)) {
        hand_in(&thread->sums);
        *tails_ns += has_left ? 0 : tail_ns;
    }
    if (has_left) {
        /* The next thread shares its log. */
        uint32_t samples = thread->samples_in_epoch;
        forget(thread);
        thread->samples_in_epoch = samples;
        atomic_store(&shared->state, WP_THREAD_FREE);
    }
    return true;
}

/* A library may have started many threads that never work, and each ring is locked memory. */
static void look_at_early(uint32_t index)
{
    wp_watched_thread *thread = &all.early[index];
    pid_t tid = all.session->early_tids[index];
    wp_cpu_time cpu;
    if (!tid || thread->tid)
        return;
    if (!wp_thread_cpu_time(&cpu, all.session->pid, tid)) {
        all.session->early_tids[index] = 0;
        return;
    }
    int64_t before_ns = all.early_run_ns[index];
    all.early_run_ns[index] = cpu.run_ns;
    if (!before_ns || cpu.run_ns - before_ns < 5 * WP_NS_PER_MS)
        return;
    thread->event = wp_perf_ring_open(&thread->ring, tid, WP_PEEK(all.session->period_ns),
                                      all.session->sees_kernel);
    thread->schedule = -1;
    thread->tid = tid;
}

static void collect_early(int64_t until_ns)
{
    int64_t now_ns = wp_monotonic_ns();
    bool is_due = all.session->sampler == WP_SAMPLER_PERF && now_ns >= all.early_due_ns;
    if (!all.first_look_ns)
        all.first_look_ns = now_ns;
    if (is_due)
        all.early_due_ns = now_ns + WP_MIN((now_ns - all.first_look_ns) / 16, WP_NS_PER_S);
    for (uint32_t i = 0; i < all.session->early_count; i++) {
        if (is_due)
            look_at_early(i);
        wp_take_samples(all.session, NULL, &all.early[i], until_ns);
        all.most_samples = WP_MAX(all.most_samples, all.early[i].samples_in_epoch);
    }
}

static void set_period(wp_watched_thread *threads, size_t count, uint64_t period_ns)
{
    for (wp_watched_thread *thread = threads; thread < threads + count; thread++) {
        thread->samples_in_epoch = 0;
        if (thread->ring.page)
            ioctl(thread->event, PERF_EVENT_IOC_PERIOD, &period_ns);
    }
}

/* The first epoch is twice as long. A large job keeps fewer samples of each thread. */
static void thin_out(void)
{
    enum { JOB_SAMPLES = 1 << 15, LEAST = 128, MOST = WP_TICKS_KEPT / (WP_EPOCHS_KEPT + 1) };
    wp_session *session = all.session;
    uint32_t count = atomic_load(&session->thread_count), epoch = WP_PEEK(session->epoch);
    uint32_t share = JOB_SAMPLES / (uint32_t)session->ranks / WP_MAX(count, 1);
    if (all.most_samples < WP_MIN(WP_MAX(share, LEAST), MOST) * (epoch ? 1 : 2))
        return;
    all.most_samples = 0;
    WP_POKE(session->epoch, epoch + 1);
    WP_BUMP(session->period_ns, WP_PEEK(session->period_ns));
    set_period(all.own, count, (uint64_t)WP_PEEK(session->period_ns));
    set_period(all.early, session->early_count, (uint64_t)WP_PEEK(session->period_ns));
}

bool wp_threads_collect(int64_t until_ns)
{
    if (!all.ledger && all.session->ledger.id >= 0 &&
        !(all.ledger = wp_segment_attach(all.session->ledger)))
        return false;
    double tails_ns = 0;
    for (uint32_t i = 0; i < atomic_load(&all.session->thread_count); i++)
        if (!collect_own(i, until_ns, &tails_ns))
            return false;
    all.session->sums.tails_ns = tails_ns;
    collect_early(until_ns);
    thin_out();
    return true;
}

void wp_threads_stop(void)
{
    for (uint32_t i = 0; i < atomic_load(&all.session->thread_count); i++)
        forget(&all.own[i]);
}
