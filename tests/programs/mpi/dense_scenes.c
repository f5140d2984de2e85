/* Dense traffic on two ranks, beside markers, threads and regions. The argument names a scene. */
#include "common.h"

#include <omp.h>
#include <wattpath.h>

enum { STEPS = 40000 };

static void spin(double microseconds)
{
    for (double end_s = paper_now_s() + microseconds * 1e-6; paper_now_s() < end_s;)
        continue;
}

/* Only one rank works at a time. */
static void relay(void)
{
    for (int step = 0, sender = 0; step < STEPS; step++, sender = 1 - sender) {
        if (rank == sender) {
            spin(10);
            MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, WORLD);
        } else {
            MPI_Recv(NULL, 0, MPI_INT, sender, 0, WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void relay_on(int thread)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == thread)
        relay();
}

/* The ranks take turns only while they are stopped. Afterwards they work at once. */
static void stopped(void)
{
    enum { BYTES = 16 << 20 };
    static char out[BYTES], in[BYTES];
    MPI_Pcontrol(0);
    for (int step = 0; step < 100; step++) {
        spin(step % 2 == rank ? 5000 : 0);
        for (int i = 0; i < 1000; i++)
            MPI_Barrier(WORLD);
    }
    MPI_Pcontrol(1);
    for (int step = 0; step < 20; step++) {
        spin(5000);
        MPI_Sendrecv(out, BYTES, MPI_BYTE, 1 - rank, 0, in, BYTES, MPI_BYTE, 1 - rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static void regions(void)
{
    for (int round = 0; round < 2; round++) {
        wattpath_region_begin("relay");
        relay();
        wattpath_region_end("relay");
        wattpath_region_begin("together");
        for (int step = 0; step < STEPS; step++) {
            spin(10);
            MPI_Barrier(WORLD);
        }
        wattpath_region_end("together");
    }
}

int main(int count, char **words)
{
    start_mpi(MPI_THREAD_SERIALIZED);
    REQUIRE(count == 2 && ranks == 2);
    if (strcmp(words[1], "stopped") == 0) {
        stopped();
    } else if (strcmp(words[1], "regions") == 0) {
        regions();
    } else {
        relay_on(0);
        relay_on(strcmp(words[1], "two_threads") == 0);
    }
    return MPI_Finalize();
}
