/* What the MPI's header declares, which its MPI_VERSION does not tell. */
#pragma once

#include <mpi.h>

/* Open MPI 5 claims MPI 3.1, and has all the calls of MPI 4 but those with large counts. */
#ifdef MPI_SESSION_NULL
#define HAS_MPI_4_CALLS 1
#else
#define HAS_MPI_4_CALLS 0
#endif

#define HAS_LARGE_COUNTS (MPI_VERSION >= 4)
#define HAS_MPI_4_1_CALLS (MPI_VERSION * 10 + MPI_SUBVERSION >= 41)
