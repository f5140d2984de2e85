#include "sampling/collector/threads.h"

#include "base/files.h"
#include "sampling/collector/samples.h"
#include "settings/settings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    wp_segment *segment, *ledger;
    wp_session *session;
    wp_watched_thread threads[WP_SAMPLED_THREADS]; /* as the session's; NULL `shared` is unused */
    uint32_t most_samples;
} all;

void wp_threads_open(wp_segment *segment, wp_session *session)
{
    all.segment = segment;
    all.session = session;
}

static void welcome(wp_watched_thread *thread, wp_sampled_thread *shared)
{
    char path[PATH_MAX];
    bool runs;
    /* The samples of the threads before it count towards the epoch, as they share its log. */
    *thread = (wp_watched_thread){shared, .samples_in_epoch = thread->samples_in_epoch};
    thread->schedule = wp_path(path, "/proc/%d/task/%d/schedstat", all.session->pid, shared->tid)
                           ? open(path, O_RDONLY)
                           : -1;
    /* What an older thread had waited for a CPU before is known only from its first reading. */
    thread->cpu = (wp_cpu_time){shared->began_run_ns, shared->began_run_ns < WP_NS_PER_MS ? 0 : -1};
    thread->read_ns = shared->began_ns;
    thread->measured_ns = wp_session_measured_ns(all.session, shared->began_ns, &runs);
}

/* The kernel's figures go with the thread. Unless it left them, its last samples stand in. */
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
    if (thread->cpu.wait_ns >= 0)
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

/* Gives the time that is expected after its last sample. */
static double collect_thread(wp_watched_thread *thread, wp_sampled_thread *shared, int64_t until_ns)
{
    int state = shared ? atomic_load(&shared->state) : WP_THREAD_FREE;
    if (state == WP_THREAD_CLAIMED || state == WP_THREAD_FREE)
        return 0;
    bool is_pumped = all.session->sampler == WP_SAMPLER_PERF;
    bool has_left = state == (is_pumped ? WP_THREAD_DRAINED : WP_THREAD_LEFT);
    if (!thread->shared)
        welcome(thread, shared);
    wp_take_samples(all.session, all.ledger, thread, has_left ? INT64_MAX : until_ns);
    read_cpu(thread, state != WP_THREAD_LIVE);
    all.most_samples = WP_MAX(all.most_samples, thread->samples_in_epoch);
    double tail_ns = (double)WP_MIN(thread->cpu.run_ns - shared->began_run_ns,
                                    WP_PEEK(all.session->period_ns) / 2);
    thread->sums.missed_ns += has_left ? tail_ns : 0;
    bool counts = atomic_load(&shared->counts);
    if (counts)
        hand_in(&thread->sums);
    if (has_left) {
        close(thread->schedule);
        thread->shared = NULL;
        atomic_store(&shared->state, WP_THREAD_FREE);
    }
    return counts && !has_left ? tail_ns : 0;
}

/* The early epochs, which cost most, are short. A large job keeps fewer samples of each thread. */
static void thin_out(void)
{
    enum {
        JOB_SAMPLES = 1 << 15,
        EARLY_EPOCHS = 3,
        EARLY = 256,
        LEAST = 128,
        MOST = WP_TICKS_KEPT / (WP_EPOCHS_KEPT + 1)
    };
    wp_session *session = all.session;
    uint32_t count = atomic_load(&session->thread_count), epoch = WP_PEEK(session->epoch);
    uint32_t share = JOB_SAMPLES / (uint32_t)session->ranks / WP_MAX(count, 1);
    uint32_t most = epoch < EARLY_EPOCHS ? EARLY : MOST;
    if (all.most_samples < WP_MIN(WP_MAX(share, epoch ? LEAST : EARLY), most))
        return;
    all.most_samples = 0;
    WP_POKE(session->epoch, epoch + 1);
    WP_BUMP(session->period_ns, WP_PEEK(session->period_ns));
    for (uint32_t i = 0; i < count; i++)
        all.threads[i].samples_in_epoch = 0;
}

bool wp_threads_collect(int64_t until_ns)
{
    if (!all.ledger && all.session->ledger.id >= 0 &&
        !(all.ledger = wp_segment_attach(all.session->ledger)))
        return false;
    double tails_ns = 0;
    for (uint32_t i = 0; i < atomic_load(&all.session->thread_count); i++)
        tails_ns += collect_thread(&all.threads[i],
                                   wp_follow(all.segment, &all.session->threads[i]), until_ns);
    all.session->sums.tails_ns = tails_ns;
    thin_out();
    return true;
}
