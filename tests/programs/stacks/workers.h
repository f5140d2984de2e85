/* Two workers: the threads of a team if OpenMP is on, and otherwise the ranks of an MPI job. */
#pragma once

#include "stacks/spells.h"

#ifdef _OPENMP
#include <omp.h>

static inline void next_step(void)
{
#pragma omp barrier
    step++;
}

static inline void on_each_worker(void (*play)(void))
{
#pragma omp parallel num_threads(2)
    {
        worker = omp_get_thread_num();
        play();
    }
}

#else
#include <mpi.h>

static inline void next_step(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    step++;
}

static inline void on_each_worker(void (*play)(void))
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &worker);
    play();
    MPI_Finalize();
}
#endif
