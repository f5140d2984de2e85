/*
 * The sampling of one process, in a segment that three share. The process lists its threads and
 * libraries, and copies stacks. Its collector (collector/) unwinds those into a tree. The node's
 * first rank saves the tree. Each figure has one writer. Times are as wp_monotonic_ns.
 */
#pragma once

#include "base/log.h"
#include "code/module.h"
#include "format/results/record.h"
#include "format/results/ticks.h"
#include "ledger/ticks.h"
#include "model/sampled_time.h"
#include "sampling/perf_ring.h"
#include "sampling/stack_copies.h"
#include "settings/settings.h"

/* A useful sample. Its `frame` is an index into the tree. */
typedef struct {
    uint32_t tick, frame;
    float time_ns;
    uint32_t epoch;
    int64_t measured_ns; /* as it was taken */
} wp_logged_sample;

/* The thread sets the first three in turn, any pump the next, and the collector the last. */
enum { WP_THREAD_CLAIMED, WP_THREAD_LIVE, WP_THREAD_LEFT, WP_THREAD_DRAINED, WP_THREAD_FREE };

/* Stands for one thread at a time. */
typedef struct {
    _Atomic int state;
    int32_t tid;
    uint64_t first_tick;
    int64_t began_ns, left_ns, began_run_ns, left_run_ns;
    _Atomic bool counts, is_first;
    _Atomic bool is_paused; /* its engine is not running */
    _Atomic wp_offset slot; /* in the ledger; 0 where there is none */
    _Atomic int timer;      /* the kernel's id, plus 1 */
    wp_perf_ring left_ring; /* by a pump that has ended */
    _Atomic uint64_t samples_logged;
    wp_tick_log log;
    wp_logged_sample samples[WP_TICKS_KEPT];
    wp_stack_copies own, pumped; /* the first by its timer, and after a timed call */
} wp_sampled_thread;

/* The kernel's own library has no file. */
#define WP_VDSO_PREFIX "linux-vdso"

/* A program or library, listed once however often it is loaded. */
typedef struct {
    uint64_t key; /* see wp_module_key */
    char build_id[WP_BUILD_ID_SIZE];
    _Atomic wp_offset real_path; /* set by the collector before a frame names the file */
    char path[];
} wp_sampled_file;

/* Where and when a file lay in memory. */
typedef struct {
    wp_offset file;
    uint64_t base, start, end;
    _Atomic int64_t loaded_ns, unloaded_ns; /* the second is INT64_MAX while it is there */
} wp_load;

/* Frame 0 stands above all roots. */
typedef struct {
    uint32_t caller : 24, kind : 7, counts : 1;
    wp_offset file;
    uint64_t address;
    _Atomic int64_t time_ns, unmetered_ns; /* the second is a part of the first */
    _Atomic double joules;                 /* by the sensors, for the rest */
} wp_sampled_frame;

/* A start or stop marker. Those with an even number are starts. */
typedef struct {
    _Atomic int64_t time_ns, measured_ns;
} wp_sampled_marker;

/* The useful time and its joules so far, as the sensors have moved. */
typedef struct {
    _Atomic int64_t time_ns, useful_ns;
    _Atomic double joules;
} wp_energy_point;

enum {
    WP_SAMPLED_THREADS = 1 << WP_TICK_THREAD_BITS,
    WP_EARLY_THREADS = 512,
    WP_LOADS = 2048,
    WP_FRAMES = 1 << 17,
    WP_MARKERS = 4096,
    WP_ENERGY_POINTS = 256,
    /* The period doubles from one epoch to the next, so older ones hold under 2% of the time. */
    WP_EPOCHS_KEPT = 7
};

typedef enum { WP_SESSION_PREPARED, WP_SESSION_SAMPLING, WP_SESSION_ENDED } wp_session_stage;
typedef enum { WP_HELPER_STARTING, WP_HELPER_READY, WP_HELPER_DONE } wp_helper_stage;

typedef struct {
    /* From the process. */
    _Atomic uint32_t stage;
    _Atomic uint32_t bell, pump_bell; /* wake the collector, and the pump's thread */
    _Atomic uint32_t pump_stage;
    _Atomic int64_t pump_cpu_ns;
    int32_t pid, rank, ranks;
    int64_t sampler;        /* WP_SAMPLER_*; the last two only once it is sampling */
    wp_segment_name ledger; /* its id is negative if there is none */
    uint64_t timed_call_begin, timed_call_end; /* the code within which calls are timed */
    uint64_t own_work_begin, own_work_end;     /* the functions that have WP_OWN_WORK */
    _Atomic bool is_partial;                   /* a thread that counts has gone without samples */
    _Atomic bool has_stood_aside; /* its timers, for the program's own use of signals or seccomp */
    _Atomic bool is_confined;     /* by seccomp, which may kill it for a system call of ours */
    _Atomic uint32_t unsampled_threads;
    _Atomic uint32_t thread_count, load_count, load_changes;
    _Atomic wp_offset threads[WP_SAMPLED_THREADS];
    uint32_t early_count;
    int32_t early_tids[WP_EARLY_THREADS]; /* of threads that are older than the session */
    wp_load loads[WP_LOADS];
    _Atomic uint64_t marker_count;
    wp_sampled_marker markers[WP_MARKERS];

    /* From whoever meters the energy. */
    _Atomic uint64_t point_count;
    wp_energy_point points[WP_ENERGY_POINTS];

    /* From the collector. The process sets the first period. */
    _Atomic uint32_t collector_stage;
    int perf_errno; /* 0 if perf is permitted */
    bool sees_kernel;
    _Atomic int64_t period_ns, collected_ns, collector_cpu_ns;
    _Atomic uint32_t epoch, frame_count;
    _Atomic uint64_t samples, useful_samples;
    wp_sampled_time sums;
    wp_sampled_frame frames[WP_FRAMES];
} wp_session;

/* A segment's first allocation. A process that calls exec may begin one session after another. */
typedef struct {
    _Atomic wp_offset session;
    /* Where `wattpath run` has made it: its child, and why that was not sampled. */
    int32_t command;
    wp_error failure;
} wp_sampling_root;

/* `wattpath run` names a segment for its command in this. */
#define WP_SAMPLING_VARIABLE "WATTPATH_RUN_STACKS"

static inline wp_sampling_root *wp_sampling_root_in(wp_segment *segment)
{
    return wp_segment_at(segment, WP_SEGMENT_ROOT);
}

/* How many threads a process here is likely to have. */
int64_t wp_expected_threads(void);

/* With room for this many sessions, and for the threads that a process here may have. Or NULL. */
wp_segment *wp_sampling_segment_create(int sessions);

/* An entry of the latest session, which the caller then makes live. NULL if there is no room. */
wp_sampled_thread *wp_sampled_thread_claim(wp_segment *segment, pid_t tid, int64_t run_ns);
void wp_sampled_thread_leave(wp_sampled_thread *thread, int64_t run_ns);

/* The latest one, or NULL. */
wp_session *wp_session_in(wp_segment *segment);

/* Tells the collector to take the last samples and end. */
void wp_session_end(wp_session *session);

#define WP_COLLECTOR_PATIENCE_NS (2 * WP_NS_PER_S)

void wp_enter_stage(_Atomic uint32_t *helper, wp_helper_stage stage);
/* False if it has not come that far by the deadline. */
bool wp_await_stage(_Atomic uint32_t *helper, wp_helper_stage stage, int64_t deadline_ns);

static inline bool wp_session_has_pump_thread(const wp_session *session)
{
    return session->sampler == WP_SAMPLER_PERF && session->ledger.id >= 0;
}

/* All helpers of a node wake at the same times, so that ranks do not wait for each in turn. */
int64_t wp_session_next_round_ns(const wp_session *session);

void wp_session_add_marker(wp_session *session, bool on);
/* The time measured by then, and whether it was running. Negative if that is forgotten. */
int64_t wp_session_measured_ns(const wp_session *session, int64_t time_ns, bool *runs);

/* After a sample of the sensors, with the process's useful time and its joules so far. */
void wp_session_add_energy(wp_session *session, int64_t useful_ns, double joules);
/* The joules of one useful ns between two times, or lately. Negative if none is known yet. */
double wp_session_joules_per_ns(const wp_session *session, int64_t begin_ns, int64_t end_ns);
