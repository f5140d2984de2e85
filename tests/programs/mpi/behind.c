/* Programs whose chains run far behind them. The argument names a scene. */
#include "common.h"
#include "late_chains.h"

#include <omp.h>
#include <sys/resource.h>
#include <wattpath.h>

static void print_peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 1)
        printf("%ld\n", usage.ru_maxrss);
}

static void visit_regions(int visits)
{
    for (int i = 0; i < visits; i++) {
        wattpath_region_begin("cell");
        wattpath_region_end("cell");
    }
}

static void reduce(int steps)
{
    for (int word = 0; steps > 0; steps--)
        MPI_Allreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, WORLD);
}

/* The path is 0.4 s. Its second half is a worker's, which learns of the first only at the join. */
static void work_beside_many_calls(void)
{
    paper_sleep(rank == ranks - 1 ? 200 : 0);
    reduce(1);
#pragma omp parallel num_threads(rank == 1 ? 2 : 1)
    if (omp_get_thread_num() == 1)
        paper_sleep(200);
    else
        reduce(600);
}

/* Open MPI hangs in these if some ranks make progress between the calls. */
static void duplicate_without_blocking(void)
{
    enum { COPIES = 4 };
    for (int round = 0; round < 10; round++) {
        MPI_Comm copies[COPIES];
        MPI_Request requests[COPIES];
        MPI_Status statuses[COPIES];
        for (int i = 0; i < COPIES; i++) {
            MPI_Comm_idup(WORLD, &copies[i], &requests[i]);
            paper_sleep(rank == round % ranks ? 1 : 0);
        }
        MPI_Waitall(COPIES, requests, statuses);
        for (int i = 0; i < COPIES; i++)
            MPI_Comm_free(&copies[i]);
    }
}

static void repeat(void (*scene)(int), int amount)
{
    scene(amount);
    print_peak_memory();
    scene(10 * amount);
    print_peak_memory();
}

int main(int count, char **words)
{
    start_mpi(MPI_THREAD_FUNNELED);
    REQUIRE(count == 2);
    hold_chains_back();
    if (strcmp(words[1], "regions") == 0)
        repeat(visit_regions, 20000);
    else if (strcmp(words[1], "reductions") == 0)
        repeat(reduce, 2000);
    else if (strcmp(words[1], "worker") == 0)
        work_beside_many_calls();
    else
        duplicate_without_blocking();
    let_chains_go();
    return MPI_Finalize();
}
