/*
 * Each rank sends 20 numbered messages to each other. It then says its host, its monotonic clock,
 * and how many of its threads are wattpath's.
 */
#include "mpi/common.h"

#include <glob.h>

static int count_tool_threads(void)
{
    glob_t names;
    int count = 0;
    REQUIRE(glob("/proc/self/task/*/comm", 0, NULL, &names) == 0);
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "r");
        if (!file)
            continue;
        count += fgets(name, sizeof name, file) && strcmp(name, "wattpath\n") == 0;
        fclose(file);
    }
    globfree(&names);
    return count;
}

int main(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    for (int tag = 0; tag < 20; tag++) {
        usleep(50000);
        for (int from = 0; from < ranks; from++)
            for (int to = 0, data = 0; to < ranks; to++)
                if (rank == from && rank != to)
                    MPI_Send(&data, 1, MPI_INT, to, tag, WORLD);
                else if (rank == to && rank != from)
                    MPI_Recv(&data, 1, MPI_INT, from, tag, WORLD, MPI_STATUS_IGNORE);
    }
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%d %s %ld %d\n", rank, host, (long)now.tv_sec, count_tool_threads());
    return MPI_Finalize();
}
