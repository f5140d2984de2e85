/*
 * Usage: greedy threads|processes|memory
 * After some parallel work, takes all that the limits allow, and prints how much that was.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { MOST_TASKS = 400, MOST_MIB = 1 << 16, MIB = 1 << 20 };

static int gate[2];

static void *await_gate(void *unused)
{
    char nothing;
    return read(gate[0], &nothing, 1) ? unused : NULL;
}

static int take_threads(void)
{
    static pthread_t threads[MOST_TASKS];
    int count = 0;
    while (count < MOST_TASKS && pthread_create(&threads[count], NULL, await_gate, NULL) == 0)
        count++;
    close(gate[1]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return count;
}

static int take_processes(void)
{
    int count = 0;
    for (pid_t child; count < MOST_TASKS && (child = fork()) >= 0; count++)
        if (child == 0) {
            close(gate[1]);
            _exit(await_gate(NULL) != NULL);
        }
    close(gate[1]);
    for (int i = 0; i < count; i++)
        wait(NULL);
    return count;
}

static int take_memory(void)
{
    int mib = 0;
    for (int step = MOST_MIB; step; step /= 2) {
        size_t size = (size_t)(mib + step) * MIB;
        void *block = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block != MAP_FAILED && munmap(block, size) == 0)
            mib += step;
    }
    return mib;
}

static __attribute__((noinline)) void work(void)
{
    usleep(100000);
}

int main(int count, char **words)
{
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
#pragma omp parallel
    {
        work();
#pragma omp barrier
#pragma omp critical
        usleep(1);
    }
    if (count != 2 || pipe(gate) != 0)
        return 2;
    if (rank == 0) {
        work();
        printf("%d\n", strcmp(words[1], "threads") == 0     ? take_threads()
                       : strcmp(words[1], "processes") == 0 ? take_processes()
                                                            : take_memory());
    }
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return 0;
}
