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
#include "os/cpus.h"
#include "sampling/registers.h"

#include <sys/socket.h>
#include <sys/un.h>

/* Only the part that a stack fills is ever touched. */
enum { WP_COPY_WORDS = 8000, WP_COPIES = 16 };

/* A stack that a thread has copied itself, for its timer or after a call that was timed. */
typedef struct {
    int64_t time_ns, kind_ns[WP_TIME_KINDS];
    uint64_t tick;
    uint64_t callee; /* the function that was timed, or 0 */
    uint64_t registers[WP_REGISTERS];
    uint64_t word_count, words[WP_COPY_WORDS];
} wp_stack_copy;

/* A useful sample. Its `frame` is an index into the tree. */
typedef struct {
    uint32_t tick, frame;
    float time_ns;
    uint32_t epoch;
    int64_t measured_ns; /* as it was taken */
} wp_logged_sample;

/* The thread sets the first three in turn, and the collector the last. */
enum { WP_THREAD_CLAIMED, WP_THREAD_LIVE, WP_THREAD_LEFT, WP_THREAD_FREE };

/* Stands for one thread at a time. */
typedef struct {
    _Atomic int state;
    int32_t tid;
    uint64_t first_tick;
    int64_t began_ns, left_ns, left_run_ns;
    wp_cpu_time began_cpu;
    _Atomic bool counts, is_first;
    _Atomic bool is_paused; /* its timer, for a mask or a stack of the program's */
    _Atomic wp_offset slot; /* in the ledger; 0 where there is none */
    _Atomic int timer;      /* the kernel's id, plus 1 */
    _Atomic uint64_t copies_made, copies_taken, samples_logged;
    _Atomic int64_t missed_ns;
    wp_tick_log log;
    wp_logged_sample samples[WP_TICKS_KEPT];
    wp_stack_copy copies[WP_COPIES];
} wp_sampled_thread;

/* What a thread sends to the collector, with the descriptor of its perf event. */
typedef struct {
    uint64_t thread, ring_bytes;
} wp_ring_notice;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} wp_ring_control;

#define WP_RING_MESSAGE(notice, control)                                                           \
    (&(struct msghdr){.msg_iov = &(struct iovec){notice, sizeof(wp_ring_notice)},                  \
                      .msg_iovlen = 1,                                                             \
                      .msg_control = (control),                                                    \
                      .msg_controllen = sizeof(wp_ring_control)})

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
    uint32_t caller;
    wp_offset file;
    uint64_t address;
    uint8_t kind;
    bool counts;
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
typedef enum { WP_COLLECTOR_STARTING, WP_COLLECTOR_READY, WP_COLLECTOR_DONE } wp_collector_stage;

typedef struct {
    /* From the process. */
    _Atomic uint32_t stage; /* wakes the collector */
    int32_t pid, rank, ranks;
    int64_t sampler;        /* WP_SAMPLER_*; the last two only once it is sampling */
    wp_segment_name ledger; /* its id is negative if there is none */
    uint64_t timed_call_begin, timed_call_end; /* the code within which calls are timed */
    _Atomic bool is_partial;                   /* a thread that counts has gone without samples */
    _Atomic bool has_stood_aside;              /* the program has taken the timers' signal */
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
    struct sockaddr_un address;
    socklen_t address_size;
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

/* With room for this many sessions, and for the threads that a process here may have. Or NULL. */
wp_segment *wp_sampling_segment_create(int sessions);

/* For a thread's entry. It leaves room for the names of files, and gives 0 where there is none. */
wp_offset wp_sampling_allocate_thread(wp_segment *segment);

/* The latest one, or NULL. */
wp_session *wp_session_in(wp_segment *segment);

/* Tells the collector to take the last samples and end. */
void wp_session_end(wp_session *session);

#define WP_COLLECTOR_PATIENCE_NS (2 * WP_NS_PER_S)

/* False if the collector has not come that far by the deadline. */
bool wp_session_await(wp_session *session, wp_collector_stage stage, int64_t deadline_ns);

void wp_session_add_marker(wp_session *session, bool on);
/* The time measured by then, and whether it was running. Negative if that is forgotten. */
int64_t wp_session_measured_ns(const wp_session *session, int64_t time_ns, bool *runs);

/* After a sample of the sensors, with the process's useful time and its joules so far. */
void wp_session_add_energy(wp_session *session, int64_t useful_ns, double joules);
/* The joules of one useful ns between two times, or lately. Negative if none is known yet. */
double wp_session_joules_per_ns(const wp_session *session, int64_t begin_ns, int64_t end_ns);
