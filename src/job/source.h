/*
 * A source of data describes itself to the job in one wp_source, and the job knows it by nothing
 * else. Traces and the files of replaced tools are sources too.
 */
#pragma once

#include "energy/key_meter.h"
#include "format/results/writer.h"
#include "job/job.h"
#include "job/mpi_events.h"
#include "ledger/overhead.h"

/* One rank, as its node's first rank sees it. */
typedef struct {
    wp_segment *ledger;
    wp_rank_energy energy;
    wp_key_meter *keys; /* the source's own for this rank, as is the next */
    void *state;        /* of rank_state_size, at first zeroed */
} wp_rank_view;

/* The making of a node's file. */
typedef struct {
    wp_writer *file;
    bool is_last;          /* not a checkpoint */
    bool may_be_last;      /* that, or a checkpoint for which a rank has asked */
    const wp_meter *meter; /* finished; NULL without energy */
    size_t thread_count;   /* of the rank whose records are being written */
    wp_overhead *overhead; /* a source adds the effort that its data has taken */
    void *state; /* the source's own for this save: save_state_size bytes, at first zeroed */
} wp_save;

/* Any member may be left out. None may call MPI, other than through the job's groups. */
typedef struct wp_source {
    /* Rank 0 loads these before the product's `configure`, and all ranks have them at `start`. */
    const wp_setting_group *settings;

    /* These are called for every source of the library, the first six in each process. */

    /* A job may follow. MPI has yet to start, and only the process's own settings are known. */
    void (*prepare)(void);
    /* The job has its settings and ledgers, and its clock is about to start. */
    void (*open)(void);
    /* Instead of `end`, where the job is not saved. It may come before any of the others. */
    void (*discard)(void);
    /* The ledger has begun to record. */
    void (*begin)(void);
    /* The clock has stopped for good. The ledger is about to be finished, or abandoned. */
    void (*end)(bool is_finished);
    /* At the exit of a job without MPI that nobody has kept: whether to save it all the same. */
    bool (*is_worth_saving)(void);
    /* The rest run on a node's first rank, never two at once, and mostly on our own threads. */
    size_t rank_state_size, save_state_size;
    /* Before the clock starts, and then at each tick of the sampler, with or without energy. */
    void (*watch_rank)(const wp_rank_view *rank);
    /* After each sample of the energy. */
    void (*sample_rank)(const wp_rank_view *rank);
    /* At each checkpoint and at the end: after each rank's thread records, and then once. */
    void (*save_rank)(const wp_rank_view *rank, wp_save *save);
    void (*save_node)(wp_save *save);
    void (*release_rank)(void *state);

    /*
     * Collective, once the job has its directory. False, on all ranks or on none, if the source has
     * nothing to do in this job. It then gets none of the calls below.
     */
    bool (*start)(const wp_job *job, wp_needs *needs);
    /* After each sample of the energy, on a node's first rank. */
    void (*sample_node)(const wp_meter *meter, int64_t now_ns);
    /* On the thread that made the call, so from several at once under MPI_THREAD_MULTIPLE. */
    void (*event)(const wp_event *event);
    /* MPI_Start is starting a persistent send. Its event follows. */
    void (*persistent_send)(const wp_event_peer *to, uint64_t comm);
    /* Before the event of the call that has completed the receive. */
    void (*arrived)(const wp_arrival *arrival);
    /* Before the event of the call in which the request takes that step. */
    void (*request)(const wp_request_event *event);
    /* On each member, before its first event that names the communicator. Not for number 1. */
    void (*communicator)(const wp_membership *membership);
    /* MPI_Pcontrol. The source that has asked for `count` may now ask for `events`. */
    void (*control)(int level);
    /* The process is about to call MPI_Abort. `abandon` follows. */
    void (*abort)(int code);
    /* A call has failed, and that is about to end the job. `abandon` follows. */
    void (*fatal_error)(const char *text);
    /* In the handler of SIGTERM, on any thread. The process may die of it, or go on. */
    void (*terminated)(void);
    /* The rank has reached MPI_Finalize, and will wait for the others. It must not communicate. */
    void (*stop)(void);
    /* All chains are known, and the ledgers are about to be read. It must not communicate. */
    void (*chains_known)(void);
    /* Collective, after the last sample. `meter` is NULL but on a node's first rank. */
    void (*conclude)(const wp_job *job, wp_meter *meter);
    /*
     * Collective, in MPI_Finalize, after the last event and the last sample. On a node's first
     * rank, `node_file` holds the node's records if they were made; elsewhere its data is NULL.
     */
    void (*finish)(const wp_job *job, const wp_writer *node_file);
    /* Instead of `finish`, if the process ends early. It must not communicate. */
    void (*abandon)(const wp_job *job);
} wp_source;

/* What the sources that have started need, all together. */
WP_EXPORT extern wp_needs wp_source_needs;

enum { WP_SOURCE_LIMIT = 16 };
/* It ends with NULL. Samples are taken while it grows. */
WP_EXPORT extern _Atomic(const wp_source *) wp_started_sources[WP_SOURCE_LIMIT + 1];

/* Calls one member of each source in a list that ends with NULL, if it has that member. */
#define WP_TELL(list, member, ...)                                                                 \
    do {                                                                                           \
        const wp_source *told;                                                                     \
        for (size_t index = 0; (told = (list)[index]); index++)                                    \
            if (told->member)                                                                      \
                told->member(__VA_ARGS__);                                                         \
    } while (0)
#define WP_TELL_SOURCES(...) WP_TELL(wp_started_sources, __VA_ARGS__)

void wp_sources_start(const wp_job *job);
/* Not inline, as every wrapper calls it. */
WP_EXPORT void wp_sources_event(const wp_event *event);
