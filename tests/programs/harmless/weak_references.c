/* Prints which of its optional functions the process has, as soon as it is loaded. */
#include <stdio.h>

#define OPTIONAL(name) extern void name(void) __attribute__((weak))
OPTIONAL(omp_set_lock);
OPTIONAL(GOMP_parallel);
OPTIONAL(MPI_Initialized);
OPTIONAL(PMPI_Comm_rank);
OPTIONAL(mpi_barrier_);
OPTIONAL(PMIx_Fence);

static __attribute__((constructor)) void tell(void)
{
    printf("%d%d%d%d%d\n", !!omp_set_lock, !!GOMP_parallel, !!MPI_Initialized, !!PMPI_Comm_rank,
           mpi_barrier_ || PMIx_Fence);
}

int main(void)
{
}
