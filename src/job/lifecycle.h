/*
 * The life of a process's job, as one state machine: docs/architecture.md has its diagram. A call
 * that does not apply to the present stage does nothing, so of two threads that end a job, one
 * does.
 */
#pragma once

#include "job/job.h"

typedef enum {
    WP_JOB_NONE, /* as in every forked child */
    WP_JOB_STARTING,
    WP_JOB_TENTATIVE, /* without MPI; measured, but with no directory and no started sources */
    WP_JOB_ALONE,     /* the same, confirmed */
    WP_JOB_WITH_MPI,
    WP_JOB_SAVED, /* its results are out, while the program and the sources go on */
    WP_JOB_OVER,
    WP_JOB_STAGES
} wp_job_stage;

wp_job_stage wp_job_present_stage(void);

/* For a job with MPI, in order. This one goes before MPI starts, and after wp_solo_give_way. */
WP_EXPORT void wp_job_prepare(void);
/* Collective, with the job's groups filled in. False if the job is not measured. */
WP_EXPORT bool wp_job_open(void);
/* Collective. Starts the sources, the sampling and the clock. */
WP_EXPORT void wp_job_start(void);

/* For a job without MPI, which may yet prove to be of no interest. solo.h decides when. */
void wp_job_start_tentatively(void);
/* A job that cannot be confirmed is discarded. */
void wp_job_confirm(void);
/* Ahead of the finish, so that confirming the job at exit is not measured. */
void wp_job_stop_clock(void);

typedef enum {
    WP_END_FINISH,  /* collective: stops the clock, lets the sources finish, and saves */
    WP_END_EARLY,   /* collective: the same while the program goes on; no later end saves again */
    WP_END_ABANDON, /* the process is about to die: saves what it can without communicating */
    WP_END_DISCARD, /* a job without MPI leaves no results; none starts afterwards */
    WP_ENDINGS
} wp_ending;

WP_EXPORT void wp_job_end(wp_ending ending);
