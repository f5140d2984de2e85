/*
 * MPI, OpenMP and named regions that overlap, for the tests of the exports. Two ranks.
 * tests/fixtures/hybrid-1 has the numbers of these lines.
 */
#include <mpi.h>
#include <omp.h>
#include <time.h>
#include <wattpath.h>

static volatile int total;

/* It computes, since only that is sampled. */
static void work(int milliseconds)
{
    struct timespec begin, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begin);
    do {
        for (volatile int i = 0; i < 10000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - begin.tv_sec) * 1000000000L + now.tv_nsec - begin.tv_nsec <
             milliseconds * 1000000L);
}

static void step(int rank)
{
#pragma omp parallel num_threads(3) /* the step */
    {
        work(rank == 1 && omp_get_thread_num() == 2 ? 60 : 1);
#pragma omp barrier
#pragma omp critical
        total++;
#pragma omp master
        {
#pragma omp task
            work(1);
#pragma omp taskwait
        }
    }
    int other;
    MPI_Request requests[2];
    MPI_Irecv(&other, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]); /* the send */
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void nest(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        total++;
#pragma omp parallel num_threads(2)
        work(1);
        total++;
    }
}

int main(int count, char **words)
{
    int level, rank;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    wattpath_region_begin("first");
    step(rank);
    wattpath_region_begin("<second>");
    step(rank);
    wattpath_region_end("first");
    nest();
    nest();
    wattpath_region_end("<second>");
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
