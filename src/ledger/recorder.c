#include "ledger/recorder.h"

#include "base/list.h"
#include "base/text.h"
#include "os/process.h"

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

wp_recorder_state wp_recorder;
WP_THREAD_LOCAL wp_thread *wp_this_thread;

/* Lets another thread reset this one's wp_this_thread. */
typedef struct wp_presence {
    wp_link link;
    wp_thread **thread;
} thread_presence;

static WP_THREAD_LOCAL thread_presence presence;

enum { MARKER_NONE, MARKER_START, MARKER_STOP };
static _Atomic int last_marker;

static struct {
    pthread_mutex_t lock;
    wp_list present;
    pthread_key_t exit_key;
    _Atomic wp_offset *tail;
    wp_thread *ended;
    int64_t listed, alive;
    int64_t expected; /* the threads that are neither ours to count nor OpenMP's */
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *allocate(size_t size, wp_offset *offset)
{
    *offset = wp_segment_allocate(wp_recorder.segment, size);
    if (!*offset)
        atomic_store(&wp_recorder.ledger->overflowed, true);
    return wp_segment_at(wp_recorder.segment, *offset);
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

/* These two need the lock. */
static void occupy(wp_thread *place)
{
    threads.alive++;
    presence.thread = &wp_this_thread;
    wp_list_append(&threads.present, &presence.link);
    place->holder = &presence;
    wp_this_thread = place;
}

static void vacate(wp_thread *place)
{
    *place->holder->thread = NULL;
    wp_list_remove(&threads.present, &place->holder->link);
    place->holder = NULL;
    threads.alive--;
}

static void settle_in(wp_thread *place)
{
    WP_POKE(place->tid, gettid());
    pthread_setspecific(threads.exit_key, place);
}

static wp_thread *adopt_idle(void)
{
    pthread_mutex_lock(&threads.lock);
    wp_thread *thread = find_place();
    if (thread)
        occupy(thread);
    pthread_mutex_unlock(&threads.lock);
    if (!thread)
        return NULL;
    wp_thread_name_rank(thread, wp_recorder.ledger->rank);
    thread->open_frame = NULL;
    WP_POKE(thread->first_cpu, sched_getcpu());
    settle_in(thread);
    return thread;
}

static wp_thread *adopt(int64_t age_ns)
{
    wp_thread *thread = adopt_idle();
    if (!thread)
        return NULL;
    int64_t now_ns = wp_now_ns();
    /* In a place that was used before, the two threads' time must not overlap. */
    int64_t free_since_ns = wp_stopwatch_read(&thread->outside_openmp, now_ns);
    wp_stopwatch_start(&thread->useful, WP_MAX(now_ns - WP_MAX(age_ns, 0), free_since_ns));
    wp_stopwatch_start(&thread->outside_openmp, free_since_ns);
    return thread;
}

wp_thread *wp_recorder_adopt_thread(void)
{
    int saved_errno = errno;
    wp_thread *thread = adopt(wp_thread_age_ns());
    errno = saved_errno;
    return thread;
}

wp_thread *wp_recorder_adopt_idle_thread(void)
{
    int saved_errno = errno;
    wp_thread *thread = adopt_idle();
    errno = saved_errno;
    return thread;
}

static void end_thread(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&threads.lock);
    wp_thread *thread = wp_this_thread;
    if (thread)
        vacate(thread);
    if (thread && atomic_load(&wp_recorder.recording)) {
        int64_t now_ns = wp_now_ns();
        wp_stopwatch_halt(&thread->useful, now_ns);
        wp_stopwatch_halt(&thread->outside_openmp, now_ns);
        WP_POKE(thread->tid, 0);
        if (!thread->is_reserved) {
            thread->next_ended = threads.ended;
            threads.ended = thread;
        }
    }
    pthread_mutex_unlock(&threads.lock);
}

void wp_recorder_take_place(wp_thread *place)
{
    int saved_errno = errno;
    if (wp_this_thread)
        end_thread(NULL);
    if (place) {
        pthread_mutex_lock(&threads.lock);
        if (place->holder)
            vacate(place);
        occupy(place);
        pthread_mutex_unlock(&threads.lock);
        settle_in(place);
    }
    errno = saved_errno;
}

/* An earlier job's ledger stays mapped, since another thread may be writing to it just now. */
static void forget_threads(void)
{
    pthread_mutex_lock(&threads.lock);
    for (wp_link *link = threads.present.first; link; link = link->next)
        *WP_CONTAINER_OF(link, thread_presence, link)->thread = NULL;
    threads.present = (wp_list){0};
    threads.ended = NULL;
    threads.listed = threads.alive = 0;
    pthread_mutex_unlock(&threads.lock);
}

wp_tally *wp_recorder_add_tally(wp_thread *thread, wp_call_id call)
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

wp_traffic *wp_recorder_add_traffic(int peer)
{
    static wp_traffic scratch;
    wp_offset offset;
    wp_traffic *traffic = allocate(sizeof *traffic, &offset);
    if (!traffic)
        return &scratch;
    traffic->peer = peer;
    traffic->next = WP_PEEK(wp_recorder.ledger->first_traffic);
    atomic_store(&wp_recorder.ledger->first_traffic, offset);
    return traffic;
}

void wp_recorder_prepare(void)
{
    wp_clock_begin_calibration(&wp_recorder.clock);
    threads.expected = -wp_process_thread_count();
}

static void stop_in_child(void)
{
    atomic_store(&wp_recorder.recording, false);
    /* The child of a job without MPI may yet start a job with it. */
    threads.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    threads.present = (wp_list){0};
    wp_this_thread = NULL;
}

bool wp_recorder_open(int rank, int ranks_on_node, bool shared, wp_error *error)
{
    wp_clock_end_calibration(&wp_recorder.clock);
    wp_segment *segment =
        wp_segment_create(wp_segment_fair_size(LEDGER_BYTES, ranks_on_node), shared);
    if (!segment)
        return wp_fail(error, "cannot create shared memory: %s", strerror(errno));
    if (!wp_recorder.generation && (pthread_key_create(&threads.exit_key, end_thread) != 0 ||
                                    pthread_atfork(NULL, NULL, stop_in_child) != 0))
        return wp_fail(error, "cannot watch threads");
    forget_threads();
    wp_recorder.segment = segment;
    wp_recorder.first_module = 0;
    wp_recorder.generation++;
    wp_offset root;
    wp_ledger *ledger = wp_recorder.ledger = allocate(sizeof *ledger, &root);
    if (!ledger)
        return wp_fail(error, "there is no room for the ledger");
    ledger->clock = wp_recorder.clock;
    ledger->pid = getpid();
    ledger->pid_namespace = wp_process_id_namespace();
    ledger->rank = rank;
    threads.tail = &ledger->first_thread;
    return true;
}

static void run_measured_watch(bool on)
{
    pthread_mutex_lock(&threads.lock);
    wp_stopwatch *measured = &wp_recorder.ledger->measured;
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    if (!on)
        wp_stopwatch_halt(measured, clock_ns);
    else if (!wp_stopwatch_runs(measured) && atomic_load(&wp_recorder.recording) &&
             !atomic_load(&wp_recorder.ledger->finished))
        wp_stopwatch_start(measured, clock_ns);
    pthread_mutex_unlock(&threads.lock);
}

void wp_recorder_measure(bool on)
{
    atomic_store(&last_marker, on ? MARKER_START : MARKER_STOP);
    if (atomic_load(&wp_recorder.recording))
        run_measured_watch(on);
}

void wp_recorder_start(bool measuring)
{
    /* Those that have appeared since wp_recorder_prepare are MPI's, or the sampler. */
    threads.expected += wp_process_thread_count();
    atomic_store(&wp_recorder.recording, adopt(0) != NULL);
    int marker = atomic_load(&last_marker);
    run_measured_watch(marker == MARKER_NONE ? measuring : marker == MARKER_START);
}

void wp_recorder_expect_threads(int64_t count)
{
    pthread_mutex_lock(&threads.lock);
    threads.expected += count;
    pthread_mutex_unlock(&threads.lock);
}

bool wp_recorder_misses_openmp(wp_error *reason)
{
    pthread_mutex_lock(&threads.lock);
    int64_t expected = threads.expected, alive = threads.alive;
    pthread_mutex_unlock(&threads.lock);
    int64_t own = wp_process_thread_count() - expected - wp_recorder.helper_threads;
    return wp_recorder.misses_openmp &&
           wp_recorder.misses_openmp(own - WP_MIN(alive, 1), own - alive, reason);
}

static void record_coverage(void)
{
    wp_ledger *ledger = wp_recorder.ledger;
    wp_error reason = {""};
    bool is_missed = wp_recorder_misses_openmp(&reason);
    wp_copy_text(ledger->unobserved_reason, sizeof ledger->unobserved_reason, reason.text);
    atomic_store(&ledger->openmp_unobserved, is_missed);
}

static bool stop_recording(void)
{
    if (!atomic_exchange(&wp_recorder.recording, false))
        return false;
    record_coverage();
    return true;
}

static void finish_ledger(void)
{
    if (wp_recorder.before_stop)
        wp_recorder.before_stop(wp_now_ns());
    atomic_store(&wp_recorder.ledger->finished, true);
}

void wp_recorder_stop(void)
{
    if (!atomic_load(&wp_recorder.recording))
        return;
    run_measured_watch(false);
    if (stop_recording())
        finish_ledger();
}

void wp_recorder_freeze(void)
{
    run_measured_watch(false);
    record_coverage();
    finish_ledger();
}

void wp_recorder_abandon(void)
{
    if (stop_recording())
        run_measured_watch(false);
}
