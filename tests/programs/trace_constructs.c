/*
 * OpenMP constructs and named regions in a known order, with or without MPI. The first argument
 * names the scene. Threads sleep for their work, and the tests find a line by its comment.
 */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wattpath.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static int rank;

static void work(int steps)
{
    nanosleep(&(struct timespec){0, steps * 30000000L}, NULL);
}

/* The path goes through rank 0's worker, rank 0's main thread, and then the last rank's worker. */
static void relay(void)
{
    wattpath_region_begin("first");
#pragma omp parallel num_threads(2) /* first region */
    work(rank == 0 && omp_get_thread_num() == 1 ? 4 : 1);
    wattpath_region_begin("second");
    wattpath_region_end("first");
    work(rank == 0 ? 3 : 0);
    int is_last = 1;
#ifdef WITH_MPI
    static char message[48];
    if (rank == 0)
        MPI_Send(message, sizeof message, MPI_CHAR, 1, 7, MPI_COMM_WORLD); /* send */
    else
        MPI_Recv(message, sizeof message, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    is_last = rank == 1;
#endif
#pragma omp parallel num_threads(2) /* second region */
    work(is_last && omp_get_thread_num() == 1 ? 5 : 1);
    wattpath_region_end("second");
    work(2);
}

static void constructs(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        work(1);
#pragma omp barrier
#pragma omp master
        {
            for (int i = 0; i < 4; i++) {
#pragma omp task /* task */
                work(1);
            }
#pragma omp taskwait
#pragma omp task untied
            {
#pragma omp taskyield
                work(1);
            }
        }
    }
}

static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
        work(omp_get_thread_num());
    }
}

#ifdef WITH_MPI
static void paused(void)
{
    for (int round = 0; round < 3; round++) {
        MPI_Pcontrol(round != 1);
#pragma omp parallel num_threads(2)
        work(1 + omp_get_thread_num());
        work(1);
    }
}
#endif

static void stuck(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            work(2);
            printf("ready %d\n", (int)getpid());
            fflush(stdout);
            for (;;)
                pause();
        }
#pragma omp barrier /* stuck */
        work(1);
    }
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"relay", relay},   {"constructs", constructs}, {"nested", nested}, {"stuck", stuck},
#ifdef WITH_MPI
        {"paused", paused},
#endif
    };
#ifdef WITH_MPI
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (count > 1 && strcmp(arguments[1], scenes[i].name) == 0)
            scenes[i].play();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
