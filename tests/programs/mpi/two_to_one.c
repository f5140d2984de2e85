/*
 * Usage: two_to_one [chatter]. Even ranks work twice as long as odd ones, for a load balance of
 * 0.75, until the file "go" is there. A rank makes up for oversleeping in its next round, so a busy
 * machine does not move the balance. With "chatter", rank 0 only sends to rank 1, as fast as it
 * can.
 */
#include "mpi/common.h"

#include <time.h>

enum { ROUND_MS = 40 };

static double owed_seconds;

static void work(double seconds)
{
    owed_seconds += seconds;
    if (owed_seconds > 0)
        nanosleep(&(struct timespec){0, (long)(1e9 * owed_seconds)}, NULL);
}

static __attribute__((noinline)) void common_part(void)
{
    work(ROUND_MS / 2e3);
    __asm__ volatile("");
}

static __attribute__((noinline)) void extra_part(void)
{
    work(ROUND_MS / 2e3);
    __asm__ volatile("" ::: "memory");
}

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void chatter(int own)
{
    for (int i = 0; i < 4096; i++)
        if (own == 0)
            MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int own;
    MPI_Init(&argc, &argv);
    double begin = now_seconds();
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    printf("ready %d %d\n", own, (int)getpid());
    fflush(stdout);
    for (int ends = 0; !ends;) {
        if (argc > 1)
            chatter(own);
        else
            common_part();
        double middle = now_seconds();
        owed_seconds -= middle - begin;
        if (argc == 1 && own % 2 == 0)
            extra_part();
        int wish = access("go", F_OK) == 0;
        owed_seconds -= now_seconds() - middle;
        MPI_Allreduce(&wish, &ends, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        begin = now_seconds();
    }
    MPI_Finalize();
    return 0;
}
