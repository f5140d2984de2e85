/*
 * The job of a process without MPI. It is saved at exit if the process has used OpenMP, and gives
 * way if MPI starts after all. Any thread may call any of these, any number of times.
 */
#pragma once

#include "base/compiler.h"

/*
 * Starts to measure, unless the process has or has had a job. If it is `probably_all` that there
 * will be, the job takes its directory and starts its sources once it is kept, and not at exit.
 */
void wp_solo_start(bool probably_all);

/* The process has done something worth saving. */
void wp_solo_keep(void);

/* Saves the job now instead of at exit. It does nothing to a job with MPI. */
void wp_solo_finish(void);

/* The process is exiting. It does nothing to a job with MPI, nor within a signal handler. */
void wp_solo_exit(void);

/* Asked at exit, if set: whether MPI has started without this library's knowledge. */
extern bool (*wp_solo_has_used_mpi)(void);

/* Called at exit before the job is saved, if set. It may note a bypass. */
extern void (*wp_solo_before_saving)(void);

/* MPI is about to start. */
WP_EXPORT void wp_solo_give_way(void);
