/* When a process gets a job of its own, without MPI. */
#pragma once

#include <stdbool.h>

/*
 * Tells the job which product it serves. Every way into the library calls this, or one of the
 * functions below, before it reaches the job. It asks nothing of the loader.
 */
void wp_library_enter(void);

/* Of two of wattpath's libraries in one process, the first measures. */
bool wp_library_measures(void);

/* If the program has an MPI whose start this library would see, it probably will start it. */
void wp_start_unless_mpi_will(bool early);
