/* One measured job: what its ranks agree on at the start, and how they save it at the end. */
#pragma once

#include "base/settings.h"
#include "results/directory.h"
#include "runtime/group.h"

typedef struct {
    /* Whoever starts the job fills in these. */
    wp_group world;
    wp_group node;    /* the ranks that share this node, in the order of `world` */
    wp_group leaders; /* the first rank of each node; valid only on those */
    char mpi_library[128];

    /* wp_job_open fills in the rest. */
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

/* Collective, once wp_job_open has succeeded. Starts the sampler, the observers and the clock. */
WP_EXPORT void wp_job_start(void);

/* Collective. Stops the clock, lets the observers finish, and saves the results. */
WP_EXPORT void wp_job_finish(void);

/* The process is ending before its job has. Saves what it can without communicating. */
WP_EXPORT void wp_job_abandon(void);
