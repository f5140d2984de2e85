/* Built under several NAMEs and FRAME_BYTES, with its code at the same offsets each time. */
#include <mpi.h>
#include <unistd.h>

#ifndef FRAME_BYTES
#define FRAME_BYTES 512
#endif

#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)

__attribute__((noinline)) void NAMED(NAME, _tiny)(volatile char *byte)
{
    ++*byte;
}

void NAME(int calls)
{
    volatile char frame[FRAME_BYTES] = {0};
    for (int i = 0; i < calls; i++)
        NAMED(NAME, _tiny)(frame);
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    usleep(1000);
#endif
    int size;
    MPI_Comm_size(MPI_COMM_SELF, &size);
    frame[1]++;
}
