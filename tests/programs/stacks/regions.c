/* Usage: regions SERIAL_MS. Serial code between balanced parallel regions; see spells.h. */
#include "stacks/spells.h"

#include <omp.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static NOT_INLINED void reorder(int this_step, long ms)
{
    step = this_step;
    COMPUTE("", ms);
}

/* The compiler moves the region's body into a function of its own. */
static NOT_INLINED void relax(int this_step)
{
#pragma omp parallel num_threads(2)
    {
        worker = omp_get_thread_num();
        step = this_step;
        COMPUTE("", 160);
    }
}

int main(int argc, char **argv)
{
    long serial_ms = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
#ifdef WITH_MPI
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
#endif
    for (int i = 0; i < 9; i++)
        if (i % 2 == 0)
            relax(i);
        else if (serial_ms > 0)
            reorder(i, serial_ms);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
