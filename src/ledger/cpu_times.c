#include "ledger/cpu_times.h"

#include "base/scoped.h"
#include "ledger/recorder.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#define PART_NAME "cpu-times"

/* In place of a thread's id. Whoever sets CHANGING owns the entry, so none needs a lock. */
enum { VACANT = 0, CHANGING = -1 };

/* A thread that is older than the job. */
typedef struct early_thread {
    const struct early_thread *next;
    pid_t tid;
    wp_cpu_time before;
} early_thread;

static struct {
    _Atomic(wp_cpu_times *) times;
    _Atomic(const early_thread *) early;
    _Atomic uint32_t generation;
    pthread_key_t exit_key;
    bool has_exit_key;
} own;

static pid_t tid_in(uint64_t state)
{
    return (pid_t)(uint32_t)state;
}

static uint64_t state_after(uint64_t state, pid_t tid)
{
    return ((state >> 32) + 1) << 32 | (uint32_t)tid;
}

static bool claim(wp_cpu_entry *entry, pid_t tid)
{
    uint64_t state = atomic_load(&entry->state);
    return tid != CHANGING && tid_in(state) == tid &&
           atomic_compare_exchange_strong(&entry->state, &state, state_after(state, CHANGING));
}

static void hand_over(wp_cpu_entry *entry, pid_t tid, int64_t run_ns, int64_t wait_ns)
{
    entry->run_ns += run_ns;
    entry->wait_ns += wait_ns;
    atomic_store(&entry->state, state_after(atomic_load(&entry->state), tid));
}

/* NULL unless it is the present job's, and still open. */
static wp_cpu_times *open_times(void)
{
    wp_cpu_times *times = own.generation == wp_recorder.generation ? own.times : NULL;
    return times && !times->ended_ns ? times : NULL;
}

/* Opening a file is a point of cancellation, which the program did not have there. */
static bool read_own_thread(wp_cpu_time *time, pid_t tid)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    bool known = wp_thread_cpu_time(time, getpid(), tid);
    pthread_setcancelstate(state, NULL);
    /* The file lacks the time since the last tick, which can be all that a short thread had. */
    if (known && tid == gettid())
        time->run_ns = wp_thread_cpu_ns();
    return known;
}

static void close_entry(wp_cpu_times *times, wp_cpu_entry *entry, pid_t tid)
{
    if (tid == VACANT || !claim(entry, tid))
        return;
    wp_cpu_time time = {0};
    if (!read_own_thread(&time, tid) || !wp_cpus_of_thread(&entry->last_cpus, tid))
        times->is_incomplete = true;
    hand_over(entry, VACANT, time.run_ns, time.wait_ns);
}

static void leave(void *value)
{
    WP_KEEP_ERRNO;
    wp_cpu_entry *entry = value;
    wp_cpu_times *times = open_times();
    /* In a forked child the entry is the parent's, and has another id. */
    if (times && entry->generation == own.generation)
        close_entry(times, entry, gettid());
}

static wp_cpu_entry *take_entry(wp_cpu_times *times)
{
    wp_segment *segment = wp_recorder.segment;
    _Atomic wp_offset *link = &times->first_entry;
    wp_cpu_entry *entry;
    for (; (entry = wp_follow(segment, link)); link = &entry->next)
        if (claim(entry, VACANT))
            return entry;
    wp_offset offset;
    if (!(entry = wp_ledger_allocate(segment, sizeof *entry, &offset)))
        return NULL;
    entry->state = state_after(0, CHANGING);
    entry->generation = own.generation;
    for (wp_offset last = 0; !atomic_compare_exchange_strong(link, &last, offset); last = 0)
        link = &((wp_cpu_entry *)wp_segment_at(segment, last))->next;
    return entry;
}

static wp_cpu_time time_before_job(pid_t tid)
{
    for (const early_thread *thread = own.early; thread; thread = thread->next)
        if (thread->tid == tid)
            return thread->before;
    return (wp_cpu_time){0};
}

void wp_cpu_times_enter(void)
{
    wp_cpu_times *times = open_times();
    wp_cpu_entry *entry = times ? pthread_getspecific(own.exit_key) : NULL;
    if (!times || (entry && entry->generation == own.generation))
        return;
    if (!(entry = take_entry(times)) || pthread_setspecific(own.exit_key, entry) != 0) {
        times->is_incomplete = true;
        return;
    }
    pid_t tid = gettid();
    wp_cpu_time before = time_before_job(tid);
    hand_over(entry, tid, -before.run_ns, -before.wait_ns);
}

/* The list lies in the ledger, which outlasts any thread that may be reading it. */
static bool list_early_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    own.early = NULL;
    for (const struct dirent *task; (task = readdir(tasks));) {
        early_thread found = {own.early, (pid_t)strtol(task->d_name, NULL, 10)}, *kept;
        if (found.tid > 0 && read_own_thread(&found.before, found.tid) &&
            (kept = wp_ledger_allocate(wp_recorder.segment, sizeof *kept, &(wp_offset){0}))) {
            *kept = found;
            own.early = kept;
        }
    }
    closedir(tasks);
    return own.early;
}

void wp_cpu_times_begin(void)
{
    WP_KEEP_ERRNO;
    wp_cpu_times *times = wp_ledger_add_part(wp_recorder.segment, PART_NAME, sizeof *times);
    if (!times)
        return;
    own.has_exit_key = own.has_exit_key || pthread_key_create(&own.exit_key, leave) == 0;
    wp_cpus_of_thread(&times->first_cpus, 0);
    times->is_incomplete = !own.has_exit_key || !list_early_threads();
    if (!times->is_incomplete) {
        own.times = times;
        own.generation = wp_recorder.generation;
        wp_cpu_times_enter();
    }
    times->begun_ns = wp_clock_now_ns(&wp_recorder.clock) | 1;
}

void wp_cpu_times_end(void)
{
    WP_KEEP_ERRNO;
    wp_cpu_times *times = open_times();
    if (!times)
        return;
    int64_t now_ns = wp_clock_now_ns(&wp_recorder.clock);
    WP_EACH_LINKED (wp_cpu_entry, entry, wp_recorder.segment, times->first_entry)
        close_entry(times, entry, tid_in(entry->state));
    times->ended_ns = now_ns | 1;
}

const wp_cpu_times *wp_cpu_times_in(wp_segment *segment)
{
    const wp_cpu_times *times = wp_ledger_part(segment, PART_NAME);
    return times && times->begun_ns ? times : NULL;
}

bool wp_cpu_entry_read(const wp_cpu_entry *entry, pid_t pid, wp_cpu_time *time, wp_cpus *cpus)
{
    uint64_t state = atomic_load(&entry->state);
    pid_t tid = tid_in(state);
    *time = (wp_cpu_time){0};
    if (tid == VACANT)
        *cpus = entry->last_cpus;
    else if (tid == CHANGING || !pid || !wp_thread_cpu_time(time, pid, tid) ||
             !wp_cpus_of_thread(cpus, tid))
        return false;
    time->run_ns += entry->run_ns;
    time->wait_ns += entry->wait_ns;
    return atomic_load(&entry->state) == state;
}
