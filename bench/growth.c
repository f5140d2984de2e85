/*
 * Usage: growth MESSAGES COMMUNICATORS THREADS
 * Does that much work on each rank, and then nine times as much. After either, it prints the
 * largest and the mean memory of a rank. Shared pages count in proportion.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;

static void *exchange(void *communicator)
{
    MPI_Comm comm = *(MPI_Comm *)communicator;
    static int tag;
    int in, sum;
    MPI_Request requests[2];
    tag = (tag + 1) % 30000;
    MPI_Irecv(&in, 1, MPI_INT, (rank + ranks - 1) % ranks, tag, comm, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % ranks, tag, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&in, &sum, 1, MPI_INT, MPI_SUM, comm);
    return NULL;
}

static void work(long times, char **amounts)
{
    MPI_Comm world = MPI_COMM_WORLD, copy;
    for (long left = times * strtol(amounts[0], NULL, 10); left > 0; left--)
        exchange(&world);
    for (long left = times * strtol(amounts[1], NULL, 10); left > 0; left--) {
        MPI_Comm_dup(world, &copy);
        exchange(&copy);
        MPI_Comm_free(&copy);
    }
    for (long left = times * strtol(amounts[2], NULL, 10); left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, exchange, &world) != 0)
            MPI_Abort(world, 1);
        pthread_join(thread, NULL);
    }
}

/* Libraries' code is left out: its share depends on what else runs on the machine. */
static void print_memory(void)
{
    long kib = 0, most, sum;
    FILE *table = fopen("/proc/self/smaps_rollup", "r");
    for (char line[256]; table && fgets(line, sizeof line, table);)
        if (strncmp(line, "Pss_Anon:", 9) == 0 || strncmp(line, "Pss_Shmem:", 10) == 0)
            kib += strtol(strchr(line, ':') + 1, NULL, 10);
    if (table)
        fclose(table);
    MPI_Allreduce(&kib, &most, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(&kib, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("KiB %ld %ld\n", most, sum / ranks);
}

int main(int argc, char **argv)
{
    int provided;
    if (argc != 4)
        return 2;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    work(1, argv + 1);
    print_memory();
    work(9, argv + 1);
    print_memory();
    return MPI_Finalize();
}
