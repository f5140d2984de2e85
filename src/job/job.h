/* One measured job: what its ranks agree on at the start, and how they save it at the end. */
#pragma once

#include "format/results/directory.h"
#include "job/group.h"
#include "settings/settings.h"

typedef struct {
    /* Whoever starts the job fills in these. */
    wp_group world;
    wp_group node;         /* the ranks that share this node, in the order of `world` */
    wp_group leaders;      /* the first rank of each node; valid only on those */
    char mpi_library[128]; /* empty in a job without MPI */
    bool threaded;         /* several threads may call MPI */
    /* Collective, before the ledgers are read. Brings in the chains that run behind. May be NULL.
     */
    void (*settle_chains)(void);
    bool mpi_unobserved; /* set at the end of such a job, if the process did use MPI */

    /* wp_job_open fills in the rest. */
    bool keeps_results;
    int64_t node_index, node_count;
    char node_name[256];
    wp_settings settings;   /* rank 0's */
    wp_directory directory; /* its path is empty if the library keeps no results */
} wp_job;

WP_EXPORT extern wp_job wp_this_job;

/* The same for the processes of one node, and for no others. */
WP_EXPORT uint64_t wp_job_node_identity(void);

/*
 * Collective. Agrees on the settings and the directory, and opens the ledger. Either every rank is
 * ready, or none is and one of them has said why.
 */
WP_EXPORT bool wp_job_open(void);

/* Collective, once wp_job_open has succeeded. Starts the sampler, the sources and the clock. */
WP_EXPORT void wp_job_start(void);

/*
 * Instead of wp_job_open and wp_job_start, for a process that is alone and may prove to be of no
 * interest. It is measured at once, but has no directory and no sources until it is confirmed.
 * A job that cannot be confirmed is discarded.
 */
bool wp_job_start_tentatively(void);
bool wp_job_confirm(void);
/* Ends such a job, confirmed or not, without results. Another job may follow. */
void wp_job_discard(void);

/* Adds a sentence to the results, if this is rank 0. The text must last. Any thread may call. */
void wp_job_note(const char *text);

/* Collective. Stops the clock, lets the sources finish, and saves the results. */
WP_EXPORT void wp_job_finish(void);

/*
 * Collective. The same, while the program and the adapters go on. Nothing more is measured, and
 * wp_job_finish and wp_job_abandon then save nothing.
 */
void wp_job_finish_early(void);

/* The process is ending before its job has. Saves what it can without communicating. */
WP_EXPORT void wp_job_abandon(void);
