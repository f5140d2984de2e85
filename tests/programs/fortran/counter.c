/* Counts a program's calls of a few MPI routines, in a way that owes nothing to wattpath. */
#include <dlfcn.h>
#include <stdio.h>

/* Each argument fits in a register's width, and none of these routines has more than 8. */
typedef int routine(void *, void *, void *, void *, void *, void *, void *, void *);

#define COUNTED(symbol, name)                                                                      \
    static long symbol##calls;                                                                     \
    int symbol(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h)             \
    {                                                                                              \
        symbol##calls++;                                                                           \
        return ((routine *)dlsym(RTLD_NEXT, #symbol))(a, b, c, d, e, f, g, h);                     \
    }                                                                                              \
    static __attribute__((destructor)) void symbol##tell(void)                                     \
    {                                                                                              \
        if (symbol##calls)                                                                         \
            fprintf(stderr, "counted " #name " %ld\n", symbol##calls);                             \
    }

/* Open MPI's Fortran calls do not pass through the C names. ScaLAPACK uses those. */
#define BOTH(fortran, c) COUNTED(fortran, c) COUNTED(c, c)

BOTH(mpi_allreduce_, MPI_Allreduce)
BOTH(mpi_alltoall_, MPI_Alltoall)
BOTH(mpi_barrier_, MPI_Barrier)
BOTH(mpi_bcast_, MPI_Bcast)
BOTH(mpi_comm_split_, MPI_Comm_split)
