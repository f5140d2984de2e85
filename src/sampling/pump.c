#include "sampling/pump.h"

#include "base/files.h"
#include "base/pages.h"
#include "launch/launcher.h"
#include "os/cpus.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    bool is_tried;
    int event;
    wp_perf_ring ring;
    int64_t period_ns;
    uint64_t tick; /* the one that its next sample is in, or an earlier one */
} pumped_thread;

typedef struct {
    int64_t run_ns;
    wp_sampled_thread *entry; /* once it has been seen to work */
    bool is_done;
} early_thread;

struct wp_pump {
    wp_segment *segment;
    wp_session *session;
    int64_t locked_bytes, expected_threads; /* that are left */
    int64_t opened_ns, early_due_ns;
    int64_t last_run_ns; /* of the thread that has ended last, or 0 */
    pumped_thread threads[WP_SAMPLED_THREADS];
    early_thread early[WP_EARLY_THREADS];
};

/* Closes those from `first` on, in a table of the thread's own. Linux has this since 5.9. */
static bool part_from(unsigned first)
{
    enum { CLOSE_RANGE = 436, IN_OWN_TABLE = 1 << 1 };
    return syscall(CLOSE_RANGE, first, ~0U, IN_OWN_TABLE) == 0;
}

bool wp_pump_can_part_descriptors(void)
{
    return part_from(~0U) || unshare(CLONE_FILES) == 0;
}

int wp_pump_part_descriptors(void)
{
    enum { FIRST_TABLE = 1024 };
    if (part_from(0))
        return 0;
    if (unshare(CLONE_FILES) != 0)
        return errno;
    char status[4096];
    const char *size = wp_read_text(status, sizeof status, "/proc/thread-self/status")
                           ? strstr(status, "FDSize:")
                           : NULL;
    for (long i = size ? strtol(size + sizeof "FDSize", NULL, 10) : FIRST_TABLE; i-- > 0;)
        syscall(SYS_close, i);
    return 0;
}

/*
 * A ring is locked memory: first from the kernel's allowance for the user, and then under
 * `ulimit -l`. The program may need either, for its network or its own use of perf.
 */
static int64_t spare_locked_bytes(void)
{
    struct rlimit locked = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    if (locked.rlim_cur > INT64_MAX / 2 || geteuid() == 0)
        return INT64_MAX / 2;
    int64_t kib_per_cpu = 0;
    wp_read_integer(&kib_per_cpu, "/proc/sys/kernel/perf_event_mlock_kb");
    int64_t allowance = WP_MIN(kib_per_cpu, INT32_MAX) * 1024 * sysconf(_SC_NPROCESSORS_ONLN);
    return 2 * allowance / 3 / WP_MAX(wp_launch_from_environment().local_size, 1) +
           (int64_t)locked.rlim_cur / 3;
}

wp_pump *wp_pump_open(wp_segment *segment, wp_session *session)
{
    wp_pump *pump = wp_pages_take(sizeof *pump);
    if (!pump)
        return NULL;
    pump->segment = segment;
    pump->session = session;
    pump->locked_bytes = spare_locked_bytes();
    pump->expected_threads = wp_expected_threads();
    pump->opened_ns = wp_monotonic_ns();
    return pump;
}

/* 0 if there is no room. One for a thread that was not expected leaves room for more of those. */
static size_t choose_ring_bytes(const wp_pump *pump)
{
    int64_t share = pump->locked_bytes / (pump->expected_threads > 0 ? pump->expected_threads : 8);
    int64_t bytes = WP_MOST_RING_BYTES;
    while (bytes > WP_LEAST_RING_BYTES && bytes > share)
        bytes /= 2;
    return bytes <= pump->locked_bytes ? (size_t)bytes : 0;
}

/* An event's first sample takes a whole period, so threads that are short get a shorter one. */
static int64_t first_period_ns(const wp_pump *pump)
{
    enum { LEAST_SAMPLES = 6, MOST_HALVINGS = 4, LEAST_PERIOD_NS = 500000 };
    int64_t period_ns = WP_PEEK(pump->session->period_ns);
    for (int i = 0; i < MOST_HALVINGS && pump->last_run_ns && period_ns / 2 >= LEAST_PERIOD_NS &&
                    LEAST_SAMPLES * period_ns > pump->last_run_ns;
         i++)
        period_ns /= 2;
    return period_ns;
}

static void attach(wp_pump *pump, pumped_thread *thread, wp_sampled_thread *entry)
{
    wp_session *session = pump->session;
    *thread = (pumped_thread){true, .period_ns = first_period_ns(pump), entry->first_tick};
    thread->event = wp_perf_ring_open(&thread->ring, entry->tid, thread->period_ns,
                                      session->sees_kernel, choose_ring_bytes(pump));
    if (thread->event < 0) {
        session->unsampled_threads += errno != ESRCH;
        return;
    }
    pump->locked_bytes -= (int64_t)thread->ring.bytes;
    pump->expected_threads--;
    atomic_store(&entry->is_paused, false);
    if (wp_session_has_pump_thread(pump->session))
        wp_tick_log_offer(&entry->log, wp_perf_ring_head(&thread->ring));
}

static void detach(wp_pump *pump, pumped_thread *thread)
{
    if (thread->ring.page) {
        syscall(SYS_close, thread->event);
        pump->locked_bytes += (int64_t)thread->ring.bytes;
        pump->expected_threads++;
    }
    wp_perf_ring_unmap(&thread->ring);
    *thread = (pumped_thread){0};
}

static void copy_sample(pumped_thread *thread, const wp_tick_log *log, const wp_perf_record *record,
                        wp_stack_copy *copy)
{
    while (thread->tick < atomic_load(&log->open) &&
           WP_PEEK(log->ticks[thread->tick % WP_TICKS_KEPT].end) / 4 < record->end)
        thread->tick++;
    copy->time_ns = record->time_ns;
    copy->kind_ns[WP_TIME_COMPUTING] = record->is_in_kernel ? 0 : thread->period_ns;
    copy->kind_ns[WP_TIME_SYSTEM] = record->is_in_kernel ? thread->period_ns : 0;
    copy->tick = thread->tick;
    memcpy(copy->stack.registers, record->registers, sizeof record->registers);
    copy->stack.word_count = wp_perf_record_copy_stack(&thread->ring, record, copy->stack.words);
}

typedef enum { EMPTIED, BLOCKED, REPLACED } outcome;

static outcome move_samples(pumped_thread *thread, wp_sampled_thread *entry)
{
    wp_stack_copies *copies = &entry->pumped;
    for (wp_perf_record record; thread->ring.page && wp_perf_ring_peek(&thread->ring, &record);) {
        if (record.kind == WP_PERF_EXEC)
            return REPLACED;
        if (!wp_stack_copies_have_room(copies))
            return BLOCKED;
        copies->missed_ns += record.lost * thread->period_ns;
        if (record.kind == WP_PERF_SAMPLE) {
            copy_sample(thread, &entry->log, &record, wp_stack_copies_next(copies));
            copies->made++;
        }
        wp_perf_ring_drop(&thread->ring, &record);
    }
    return EMPTIED;
}

static void drop_early_twin(wp_pump *pump, const wp_sampled_thread *entry)
{
    for (uint32_t i = 0; i < pump->session->early_count; i++) {
        early_thread *early = &pump->early[i];
        if (pump->session->early_tids[i] != entry->tid || early->entry == entry || early->is_done)
            continue;
        early->is_done = true;
        if (early->entry)
            wp_sampled_thread_leave(early->entry, early->run_ns);
    }
}

static bool pump_thread(wp_pump *pump, pumped_thread *thread, wp_sampled_thread *entry)
{
    int state = entry ? atomic_load(&entry->state) : WP_THREAD_FREE;
    if (state != WP_THREAD_LIVE && state != WP_THREAD_LEFT)
        return true;
    if (state == WP_THREAD_LIVE && !thread->is_tried) {
        drop_early_twin(pump, entry);
        attach(pump, thread, entry);
    }
    outcome moved = move_samples(thread, entry);
    bool is_young = wp_monotonic_ns() - entry->began_ns < WP_COPIES * thread->period_ns;
    if (moved == EMPTIED && !is_young && thread->ring.page &&
        thread->period_ns != WP_PEEK(pump->session->period_ns)) {
        thread->period_ns = WP_PEEK(pump->session->period_ns);
        ioctl(thread->event, PERF_EVENT_IOC_PERIOD, &thread->period_ns);
    }
    if (state == WP_THREAD_LEFT && moved == EMPTIED) {
        pump->last_run_ns = entry->left_run_ns - entry->began_run_ns;
        detach(pump, thread);
        atomic_store(&entry->state, WP_THREAD_DRAINED);
    }
    return moved != REPLACED;
}

/* A library may have started many threads that never work, and each ring is locked memory. */
static void look_at_early(wp_pump *pump, early_thread *early, pid_t tid)
{
    wp_cpu_time cpu;
    if (early->is_done || early->entry ||
        (early->is_done = !wp_thread_cpu_time(&cpu, pump->session->pid, tid)))
        return;
    bool works = early->run_ns && cpu.run_ns - early->run_ns > 5 * WP_NS_PER_MS;
    early->run_ns = cpu.run_ns;
    if (works && (early->entry = wp_sampled_thread_claim(pump->segment, tid, cpu.run_ns)))
        atomic_store(&early->entry->state, WP_THREAD_LIVE);
}

bool wp_pump_round(wp_pump *pump)
{
    wp_session *session = pump->session;
    int64_t now_ns = wp_monotonic_ns();
    if (now_ns >= pump->early_due_ns) {
        pump->early_due_ns = now_ns + WP_MIN((now_ns - pump->opened_ns) / 16, WP_NS_PER_S);
        for (uint32_t i = 0; i < session->early_count; i++)
            look_at_early(pump, &pump->early[i], session->early_tids[i]);
    }
    for (uint32_t i = 0; i < atomic_load(&session->thread_count); i++)
        if (!pump_thread(pump, &pump->threads[i], wp_follow(pump->segment, &session->threads[i])))
            return false;
    return true;
}

void wp_pump_close(wp_pump *pump)
{
    for (uint32_t i = 0; i < atomic_load(&pump->session->thread_count); i++) {
        pumped_thread *thread = &pump->threads[i];
        wp_sampled_thread *entry = wp_follow(pump->segment, &pump->session->threads[i]);
        if (thread->ring.page && wp_session_has_pump_thread(pump->session) &&
            atomic_load(&entry->state) == WP_THREAD_LIVE) {
            ioctl(thread->event, PERF_EVENT_IOC_DISABLE, 0);
            entry->left_ring = thread->ring;
        } else {
            detach(pump, thread);
        }
    }
    wp_pages_give_back(pump, sizeof *pump);
}
