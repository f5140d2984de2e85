/*
 * Features that watch a job besides the ledger, such as traces and the files of replaced tools.
 * While none wants events, they cost an MPI call one branch.
 */
#pragma once

#include "energy/meter.h"
#include "format/results/writer.h"
#include "job/job.h"
#include "ledger/calls.h"

enum { WP_NONE = -1 };

/* One end of a point-to-point or one-sided call. Ranks and tag are WP_NONE where there is none. */
typedef struct {
    int32_t rank;       /* in the call's communicator or window */
    int32_t world_rank; /* WP_NONE also for a process outside MPI_COMM_WORLD */
    int32_t tag;
    uint64_t bytes;
} wp_event_peer;

/* An MPI call that has returned. Its times are wp_clock_now_ns, so they never stand still. */
typedef struct {
    wp_call_id call;
    int error; /* what it returned; 0 is success */
    int64_t begin_ns, end_ns;
    int64_t barrier_ns; /* spent in the barrier that a source asked for, before begin_ns */
    const void *caller; /* the return address in the program, in C or in Fortran */
    /* As the ledger counts them: all that this rank contributes or, if nothing, receives. */
    uint64_t bytes;
    /*
     * The size of one message, mostly the same as `bytes`. It is the rank's own block of a scatter
     * and the mean block of an all-to-all. A persistent request has it when made, not when started.
     */
    uint64_t block_bytes;
    /* A blocking receive or probe has the source that matched; MPI_Irecv has the one posted. */
    wp_event_peer to, from;
    int32_t root;            /* of a collective, in its communicator; or WP_NONE */
    int32_t root_world_rank; /* if there is a root, and world_roots are wanted */
    int32_t comm_size;       /* 0 if the call names no communicator */
    uint64_t comm;           /* the same on all its ranks; 1 is MPI_COMM_WORLD, and 0 unknown */
    int64_t file_offset;     /* of I/O at an explicit offset, as given; or WP_NONE */
    uint64_t receive; /* numbers a receive that it has posted, if arrivals are wanted; or 0 */
} wp_event;

/* A message that a non-blocking or persistent receive has taken. */
typedef struct {
    uint64_t receive; /* rises in the order of posting, from 1 */
    uint64_t comm;
    wp_event_peer from;
} wp_arrival;

/* The members of a communicator, as ranks of MPI_COMM_WORLD or WP_NONE. */
typedef struct {
    uint64_t comm;
    int32_t rank;              /* of this process */
    int32_t size, remote_size; /* the second is 0 but for an inter-communicator */
    const int32_t *members;    /* its own group, and then the remote one */
} wp_membership;

typedef void wp_counter_of_calls(wp_call_id call, uint64_t bytes, int64_t time_ns);

/* What a source needs from the MPI calls. */
typedef struct {
    bool events;
    /* Instead of `events`, for one source: it gets each call either here or as an event. */
    wp_counter_of_calls *count;
    bool arrivals;     /* with events: calls of `arrived` and `communicator` too */
    bool world_roots;  /* with events: their root_world_rank too */
    bool fatal_errors; /* calls of `fatal_error`; the program can see the handler that it takes */
    bool barrier_before[WP_CALL_COUNT]; /* blocking collectives only; alike on all ranks */
} wp_needs;

/* Any member but `start` may be NULL. None may call MPI, other than through the job's groups. */
typedef struct {
    /* Rank 0 loads these before wp_product's `configure`, and all ranks have them at `start`. */
    const wp_setting_group *settings;
    /*
     * Collective, as MPI_Init returns. False, which must be the answer on all ranks or on none,
     * if it has nothing to do in this job: it then gets no further call.
     */
    bool (*start)(const wp_job *job, wp_needs *needs);
    /* On the thread that made the call, so from several at once under MPI_THREAD_MULTIPLE. */
    void (*event)(const wp_event *event);
    /* MPI_Start is starting a persistent send. Its event follows. */
    void (*persistent_send)(const wp_event_peer *to, uint64_t comm);
    /* Before the event of the call that has completed the receive. */
    void (*arrived)(const wp_arrival *arrival);
    /* On each member, before its first event that names the communicator. Not for number 1. */
    void (*communicator)(const wp_membership *membership);
    /* MPI_Pcontrol. The source that has wished for `count` may now wish for `events`. */
    void (*control)(int level);
    /* After each energy sample, on a node's first rank; mostly from the sampler's thread. */
    void (*sample)(const wp_meter *meter, int64_t now_ns);
    /* The process is about to call MPI_Abort. `abandon` follows. */
    void (*abort)(int code);
    /* A call has failed, and that is about to end the job. `abandon` follows. */
    void (*fatal_error)(const char *text);
    /* The rank has reached MPI_Finalize, and will wait for the others. It must not communicate. */
    void (*stop)(void);
    /* Collective, after the last sample. `meter` is NULL but on a node's first rank. */
    void (*conclude)(const wp_job *job, wp_meter *meter);
    /* On a node's first rank, after that: adds records to the node's. */
    void (*write)(wp_writer *node_file);
    /*
     * Collective, in MPI_Finalize, after the last event and the last sample. On a node's first
     * rank, `node_file` holds the node's records if they were made; elsewhere its data is NULL.
     */
    void (*finish)(const wp_job *job, const wp_writer *node_file);
    /* Instead of `finish`, if the process ends early. It must not communicate. */
    void (*abandon)(const wp_job *job);
} wp_source;

/* What tells libwattpath.so, libmpitrace.so and libEECPT.so apart. Each defines wp_this_product. */
typedef struct {
    bool keeps_results; /* writes a results directory */
    /* Adjusts the settings that rank 0 has read from its environment. May be NULL.
     * With `measure` left empty, the job is not measured at all. */
    void (*configure)(wp_settings *settings);
    const wp_source *const *sources; /* ends with NULL */
    void (*after_openmp_end)(void);  /* follows omp_control_tool_end; may be NULL */
} wp_product;

extern const wp_product wp_this_product;

/* What the sources that have started want, all together. */
WP_EXPORT extern wp_needs wp_source_needs;

/* Each of these passes its arguments to every source that has started. */
void wp_sources_start(const wp_job *job);
WP_EXPORT void wp_sources_event(const wp_event *event);
WP_EXPORT void wp_sources_persistent_send(const wp_event_peer *to, uint64_t comm);
WP_EXPORT void wp_sources_arrived(const wp_arrival *arrival);
WP_EXPORT void wp_sources_communicator(const wp_membership *membership);
WP_EXPORT void wp_sources_control(int level);
void wp_sources_sample(const wp_meter *meter, int64_t now_ns);
WP_EXPORT void wp_sources_abort(int code);
WP_EXPORT void wp_sources_fatal_error(const char *text);
WP_EXPORT void wp_sources_stop(void);
void wp_sources_conclude(const wp_job *job, wp_meter *meter);
void wp_sources_write(wp_writer *node_file);
void wp_sources_finish(const wp_job *job, const wp_writer *node_file);
void wp_sources_abandon(const wp_job *job);
