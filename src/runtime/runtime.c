#include "runtime/runtime.h"

#include "base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEDGER_BYTES = 32 << 20,
    /* Past this many threads, a new one takes the place of one that has ended. */
    DISTINCT_THREADS = 64
};

wp_runtime_state wp_runtime;
WP_THREAD_LOCAL wp_thread *wp_this_thread;

static struct {
    pthread_mutex_t lock;
    pthread_key_t exit_key;
    _Atomic wp_offset *tail;
    wp_thread *ended;
    int64_t listed, alive;
    int64_t expected; /* the threads that are neither ours to count nor OpenMP's */
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *allocate(size_t size, wp_offset *offset)
{
    *offset = wp_segment_allocate(wp_runtime.segment, size);
    if (!*offset)
        atomic_store(&wp_runtime.ledger->overflowed, true);
    return wp_segment_at(wp_runtime.segment, *offset);
}

static wp_thread *find_place(void)
{
    wp_thread *thread = threads.ended;
    if (thread && threads.listed >= DISTINCT_THREADS) {
        threads.ended = thread->next_ended;
        return thread;
    }
    wp_offset offset;
    thread = allocate(sizeof *thread, &offset);
    /* Off the books it still takes part in collectives, as the other ranks expect it to. */
    if (!thread)
        return calloc(1, sizeof *thread);
    atomic_store(threads.tail, offset);
    threads.tail = &thread->next;
    threads.listed++;
    return thread;
}

static wp_thread *adopt(int64_t age_ns)
{
    pthread_mutex_lock(&threads.lock);
    wp_thread *thread = find_place();
    threads.alive += thread != NULL;
    pthread_mutex_unlock(&threads.lock);
    if (!thread)
        return NULL;

    int64_t now_ns = wp_now_ns();
    /* In a place that was used before, the two threads' time must not overlap. */
    int64_t free_since_ns = wp_stopwatch_read(&thread->outside_openmp, now_ns);
    wp_stopwatch_start(&thread->useful, WP_MAX(now_ns - WP_MAX(age_ns, 0), free_since_ns));
    wp_stopwatch_start(&thread->outside_openmp, free_since_ns);
    thread->open_frame = NULL;
    WP_POKE(thread->first_cpu, sched_getcpu());
    WP_POKE(thread->tid, gettid());
    pthread_setspecific(threads.exit_key, thread);
    return wp_this_thread = thread;
}

wp_thread *wp_runtime_adopt_thread(void)
{
    int saved_errno = errno;
    wp_thread *thread = adopt(wp_thread_age_ns());
    errno = saved_errno;
    return thread;
}

static void end_thread(void *argument)
{
    wp_thread *thread = argument;
    if (!atomic_load(&wp_runtime.recording))
        return;
    wp_this_thread = NULL;
    int64_t now_ns = wp_now_ns();
    wp_stopwatch_halt(&thread->useful, now_ns);
    wp_stopwatch_halt(&thread->outside_openmp, now_ns);
    WP_POKE(thread->tid, 0);
    pthread_mutex_lock(&threads.lock);
    thread->next_ended = threads.ended;
    threads.ended = thread;
    threads.alive--;
    pthread_mutex_unlock(&threads.lock);
}

wp_tally *wp_runtime_add_tally(wp_thread *thread, wp_call_id call)
{
    static wp_tally scratch;
    wp_offset offset;
    wp_tally *tally = allocate(sizeof *tally, &offset);
    if (!tally)
        return thread->tallies[call] = &scratch;
    tally->call = (int32_t)call;
    tally->next = WP_PEEK(thread->first_tally);
    atomic_store(&thread->first_tally, offset);
    return thread->tallies[call] = tally;
}

wp_traffic *wp_runtime_add_traffic(int peer)
{
    static wp_traffic scratch;
    wp_offset offset;
    wp_traffic *traffic = allocate(sizeof *traffic, &offset);
    if (!traffic)
        return &scratch;
    traffic->peer = peer;
    traffic->next = WP_PEEK(wp_runtime.ledger->first_traffic);
    atomic_store(&wp_runtime.ledger->first_traffic, offset);
    return traffic;
}

void wp_runtime_prepare(void)
{
    wp_clock_begin_calibration(&wp_runtime.clock);
    threads.expected = -wp_process_thread_count();
}

static void stop_in_child(void)
{
    atomic_store(&wp_runtime.recording, false);
}

bool wp_runtime_open(int rank, bool shared, wp_error *error)
{
    wp_clock_end_calibration(&wp_runtime.clock);
    wp_runtime.segment = wp_segment_create(LEDGER_BYTES, shared);
    if (!wp_runtime.segment)
        return wp_fail(error, "cannot create shared memory: %s", strerror(errno));
    if (pthread_key_create(&threads.exit_key, end_thread) != 0 ||
        pthread_atfork(NULL, NULL, stop_in_child) != 0)
        return wp_fail(error, "cannot watch threads");
    wp_offset root;
    wp_ledger *ledger = wp_runtime.ledger = allocate(sizeof *ledger, &root);
    ledger->clock = wp_runtime.clock;
    ledger->pid = getpid();
    ledger->pid_namespace = wp_process_id_namespace();
    ledger->rank = rank;
    threads.tail = &ledger->first_thread;
    return true;
}

void wp_runtime_measure(bool on)
{
    pthread_mutex_lock(&threads.lock);
    wp_stopwatch *measured = &wp_runtime.ledger->measured;
    int64_t clock_ns = wp_clock_now_ns(&wp_runtime.clock);
    if (!on)
        wp_stopwatch_halt(measured, clock_ns);
    else if (!wp_stopwatch_runs(measured) && atomic_load(&wp_runtime.recording))
        wp_stopwatch_start(measured, clock_ns);
    pthread_mutex_unlock(&threads.lock);
}

void wp_runtime_start(bool measuring)
{
    /* Those that have appeared since wp_runtime_prepare are MPI's, or the sampler. */
    threads.expected += wp_process_thread_count();
    atomic_store(&wp_runtime.recording, adopt(0) != NULL);
    wp_runtime_measure(measuring);
}

/* An OpenMP runtime keeps its threads, so they are still there to be noticed at the end. */
static bool has_unobserved_openmp(void)
{
    pthread_mutex_lock(&threads.lock);
    int64_t others = wp_process_thread_count() - threads.expected - WP_MIN(threads.alive, 1);
    pthread_mutex_unlock(&threads.lock);
    static const char *const runtimes[] = {"libgomp.so.1", "libomp.so", "libomp.so.5",
                                           "libiomp5.so"};
    bool loaded = others > 0 && dlsym(RTLD_DEFAULT, "omp_get_num_threads");
    for (size_t i = 0; others > 0 && !loaded && i < WP_COUNT_OF(runtimes); i++) {
        void *library = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);
        loaded = library && dlclose(library) == 0;
    }
    return loaded;
}

void wp_runtime_stop(void)
{
    if (!atomic_exchange(&wp_runtime.recording, false))
        return;
    wp_runtime_measure(false);
    atomic_store(&wp_runtime.ledger->finished, true);
    atomic_store(&wp_runtime.ledger->openmp_unobserved, has_unobserved_openmp());
}
