/* Starts and ends the measurement of an MPI job, once MPI is running and while it still is. */
#pragma once

#include "sources/mpi/peers/state.h"

/* Before MPI starts. Only the first call does anything. */
void wp_measurement_prepare(void);

/* Collective, once all ranks are known to have wattpath. Takes over `world`, a private copy. */
void wp_measurement_start(MPI_Comm world, bool threaded);

/* Collective. Does nothing if the job is not measured. */
void wp_measurement_finish(void);
