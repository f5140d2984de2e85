#include "ledger/recorder.h"

#include "base/scoped.h"
#include "ledger/listener.h"
#include "ledger/slots.h"
#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEDGER_BYTES = 32 << 20 };

enum { MARKER_NONE, MARKER_START, MARKER_STOP };
static _Atomic int last_marker;
static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t began_ns; /* the present job, as wp_clock_now_ns; or 0 */

static _Atomic int64_t expected_threads; /* that are neither ours to count nor OpenMP's */

void wp_recorder_prepare(void)
{
    wp_clock_begin_calibration(&wp_recorder.clock);
    expected_threads = -wp_process_thread_count();
}

static void stop_in_child(void)
{
    atomic_store(&wp_recorder.recording, false);
    atomic_store(&wp_recorder.trace, NULL);
    /* The child of a job without MPI may yet start a job with it. */
    watch_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

bool wp_recorder_open(int rank, int ranks, int ranks_on_node, bool shared, wp_error *error)
{
    wp_clock_end_calibration(&wp_recorder.clock);
    wp_segment *segment =
        wp_segment_create(wp_segment_fair_size(LEDGER_BYTES, ranks_on_node), shared);
    if (!segment)
        return wp_fail(error, "cannot create shared memory: %s", strerror(errno));
    if (!wp_recorder.generation &&
        (!wp_slots_watch_threads() || pthread_atfork(NULL, NULL, stop_in_child) != 0))
        return wp_fail(error, "cannot watch threads");
    madvise(&wp_recorder, offsetof(wp_recorder_state, clock), MADV_WIPEONFORK);
    wp_ledger *ledger = wp_segment_at(segment, wp_segment_allocate(segment, sizeof *ledger));
    if (!ledger)
        return wp_fail(error, "there is no room for the ledger");
    ledger->clock = wp_recorder.clock;
    ledger->pid = getpid();
    ledger->pid_namespace = wp_process_id_namespace();
    ledger->rank = rank;
    ledger->ranks = ranks;
    /* Last, as a thread may still be recording for a job that has given way. */
    wp_slots_forget();
    wp_recorder.segment = wp_recorder.own_segment = segment;
    wp_recorder.ledger = ledger;
    wp_recorder.first_module = 0;
    wp_recorder.generation++;
    began_ns = 0;
    return true;
}

static void start_watch(wp_ledger *ledger, int64_t clock_ns)
{
    WP_POKE(ledger->stopped_ns,
            clock_ns - began_ns - wp_stopwatch_read(&ledger->measured, clock_ns));
    wp_stopwatch_start(&ledger->measured, clock_ns);
}

static void run_measured_watch(bool on)
{
    WP_HOLD(&watch_lock);
    wp_stopwatch *measured = &wp_recorder.ledger->measured;
    int64_t clock_ns = wp_clock_now_ns(&wp_recorder.clock);
    bool is_first = !began_ns;
    began_ns = is_first ? clock_ns : began_ns;
    bool was_on = wp_stopwatch_runs(measured);
    if (!on)
        wp_stopwatch_halt(measured, clock_ns);
    else if (!was_on && atomic_load(&wp_recorder.recording) &&
             !atomic_load(&wp_recorder.ledger->finished))
        start_watch(wp_recorder.ledger, clock_ns);
    WP_TELL_LISTENER(marker, wp_stopwatch_runs(measured));
    if (is_first || was_on != wp_stopwatch_runs(measured))
        WP_TELL_TRACE(marker, wp_stopwatch_runs(measured), clock_ns);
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
    expected_threads += wp_process_thread_count();
    atomic_store(&wp_recorder.recording, wp_slot_adopt(WP_BEGINS_NOW) != NULL);
    int marker = atomic_load(&last_marker);
    run_measured_watch(marker == MARKER_NONE ? measuring : marker == MARKER_START);
}

int64_t wp_recorder_began_ns(void)
{
    return began_ns;
}

void wp_recorder_expect_threads(int64_t count)
{
    expected_threads += count;
}

int64_t wp_recorder_program_threads(void)
{
    return wp_process_thread_count() - expected_threads - wp_recorder.helper_threads;
}

bool wp_recorder_stop(bool goes_on)
{
    if (!atomic_load(&wp_recorder.recording))
        return false;
    run_measured_watch(false);
    if (goes_on)
        return true;
    bool was_recording = atomic_exchange(&wp_recorder.recording, false);
    /* Another thread's marker may have come in between. */
    run_measured_watch(false);
    return was_recording;
}

void wp_recorder_finish(void)
{
    atomic_store(&wp_recorder.ledger->finished, true);
}
