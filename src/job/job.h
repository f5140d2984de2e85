/* One measured job: its processes, and what they have agreed on. lifecycle.h starts and ends it. */
#pragma once

#include "format/results/directory.h"
#include "format/results/writer.h"
#include "job/group.h"
#include "job/notes.h"
#include "settings/settings.h"

/* What tells libwattpath.so, libmpitrace.so and libEECPT.so apart. */
typedef struct {
    enum { WP_PRODUCT_WATTPATH, WP_PRODUCT_MPITRACE, WP_PRODUCT_EECPT } kind;
    bool keeps_results; /* writes a results directory */
    /*
     * Adjusts the settings that rank 0 has read from its environment. May be NULL. With `measure`
     * left empty, the job is not measured at all.
     */
    void (*configure)(wp_settings *settings);
    const struct wp_source *const *sources; /* ends with NULL */
    void (*after_openmp_end)(void);         /* follows omp_control_tool_end; may be NULL */
} wp_product;

typedef struct {
    /* The library sets this on each way into it, since a program can come before constructors. */
    _Atomic(const wp_product *) product;

    /* Whoever starts the job fills in these. */
    wp_group world;
    wp_group node;         /* the ranks that share this node, in the order of `world` */
    wp_group leaders;      /* the first rank of each node; valid only on those */
    char mpi_library[128]; /* empty in a job without MPI */
    bool threaded;         /* several threads may call MPI */
    /* Collective, before the ledgers are read: brings in the chains that run behind. Or NULL. */
    void (*settle_chains)(void);
    /* Whether some MPI calls of this process pass wattpath by. Or NULL. */
    bool (*find_bypass)(wp_error *reason);
    _Atomic bool has_seen_mpi_start;
    bool mpi_unobserved; /* set at the end of such a job, if the process did use MPI */

    /* Its start fills in the rest. */
    int64_t node_index, node_count;
    _Atomic int64_t started_ns; /* as wp_monotonic_ns, when all ranks started their clocks */
    bool is_one_machine;        /* its several nodes have one kernel; valid on their first ranks */
    char node_name[256];
    wp_settings settings;   /* rank 0's */
    wp_directory directory; /* its path is empty if the library keeps no results */
} wp_job;

WP_EXPORT extern wp_job wp_this_job;

/* The same under one kernel; 0 if unknown. */
uint64_t wp_job_machine_identity(void);

/* The same for the processes of one node, and for no others. */
WP_EXPORT uint64_t wp_job_node_identity(void);

/* Notes a bypass if `find_bypass` finds one. Gives whether there has been any. */
WP_EXPORT bool wp_job_look_for_bypass(void);

/* Rank 0's settings hold for the job, but `node_name` and `sysfs` describe a rank's machine. */
void wp_job_load_local_settings(wp_settings *settings);
