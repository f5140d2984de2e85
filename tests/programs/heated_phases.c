/*
 * Two ranks sleep through phases that barriers separate. The file "hot" exists during one of them,
 * so that a made-up sensor can follow. Each rank writes when it really worked to "times-RANK".
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const struct {
    long work_ms[2];
    bool hot;
} phases[] = {{{300, 300}, false}, {{900, 100}, true}, {{0, 500}, false}, {{300, 0}, false}};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double begin_s = now_s();
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *times = fopen(rank ? "times-1" : "times-0", "w");
    if (!times)
        return 1;
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++) {
        bool heats = rank == 0 && phases[i].hot;
        if (heats)
            close(creat("hot", 0600));
        nanosleep(&(struct timespec){.tv_nsec = phases[i].work_ms[rank != 0] * 1000000}, NULL);
        if (heats)
            unlink("hot");
        fprintf(times, "%.6f %.6f\n", begin_s, now_s());
        MPI_Barrier(MPI_COMM_WORLD);
        begin_s = now_s();
    }
    fprintf(times, "%.6f %.6f\n", begin_s, now_s());
    MPI_Finalize();
    return fclose(times) != 0;
}
