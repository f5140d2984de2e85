/* Whether a job is still running, and how it has fared: so far, and between its last two saves. */
#pragma once

#include "analysis/summary.h"

/* A stretch of the job. A figure that is not known is NAN. */
typedef struct {
    double seconds;
    double parallel_efficiency, load_balance, communication;
    double watts;
} wp_progress;

typedef enum {
    WP_JOB_IS_STARTING, /* no node has saved */
    WP_JOB_IS_RUNNING,
    WP_JOB_IS_SILENT, /* a node has missed its schedule, or has none */
    WP_JOB_HAS_FINISHED
} wp_job_state;

typedef struct {
    wp_job_state state;
    double age_seconds;  /* of the oldest of the nodes' last saves, or of the start */
    size_t silent_nodes; /* of those that have saved */
    const char *first_silent_node;
    wp_progress so_far;
    wp_progress lately; /* since an earlier save that all nodes still have */
} wp_job_status;

wp_job_status wp_find_status(const wp_summary *summary, const char *directory, int64_t now_unix_ns);

/* The same without `so_far` and `lately`, for which it reads no file. */
wp_job_status wp_find_state(const wp_summary *summary, int64_t now_unix_ns);

/* Whether a sensor has missed some of the energy behind those watts. */
bool wp_power_is_at_least(const wp_summary *summary);
