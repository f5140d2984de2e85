/* When a process gets a job of its own, without MPI. */
#pragma once

#include <stdbool.h>

/* If the program has an MPI whose start this library would see, it probably will start it. */
void wp_start_unless_mpi_will(bool early);
