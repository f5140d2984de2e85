/* Named regions on two ranks. The first argument names a scene. */
#include "mpi/common.h"
#include "mpi/late_chains.h"

#include <wattpath.h>

/* Each rank prints how long it really slept, as "slept NAME RANK SECONDS". */
static void work(const char *name, double milliseconds)
{
    double start_s = paper_now_s();
    paper_sleep(milliseconds);
    printf("slept %s %d %.6f\n", name, rank, paper_now_s() - start_s);
}

static void phases(void)
{
    int baton = 0;
    hold_chains_back();
    wattpath_region_begin("all");
    for (int i = 0; i < 2; i++) {
        wattpath_region_begin("uneven");
        work("uneven", rank ? 200 : 50);
        MPI_Barrier(WORLD); /* place: barrier */
        wattpath_region_end(" uneven ");
    }
    wattpath_region_begin("relay");
    if (rank == 1)
        MPI_Recv(&baton, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* place: receive */
    work("relay", 200);
    if (rank == 0)
        MPI_Send(&baton, 1, MPI_INT, 1, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &baton, 1, MPI_INT, MPI_SUM, WORLD);
    wattpath_region_end("relay");
    wattpath_region_end("all");
    let_chains_go();
}

static void misuse(void)
{
    char long_name[300] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    wattpath_region_begin(NULL);
    wattpath_region_begin(long_name);
    wattpath_region_end("never begun");
    wattpath_region_begin("never ended");
    wattpath_region_begin("L\xe4nge");
    wattpath_region_end("L\xe4nge");
    wattpath_region_begin("L\xf6nge");
    wattpath_region_end("L\xf6nge");
    for (int depth = 0; depth < 3; depth++)
        wattpath_region_begin("<b>\"a\",\t\xff%s\033[2J");
    for (int depth = 0; depth < 3; depth++)
        wattpath_region_end("<b>\"a\",\t\xff%s\033[2J");
}

static void too_many(void)
{
    for (int i = 0; i < 5000; i++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", i);
        wattpath_region_begin(name);
        wattpath_region_end(name);
    }
}

int main(int count, char **words)
{
    REQUIRE(count == 2);
    setvbuf(stdout, NULL, _IOLBF, 0);
    wattpath_region_begin("around MPI");
    start_mpi(MPI_THREAD_SINGLE);
    if (strcmp(words[1], "phases") == 0)
        phases();
    if (strcmp(words[1], "misuse") == 0)
        misuse();
    if (strcmp(words[1], "too_many") == 0)
        too_many();
    wattpath_region_end("around MPI");
    MPI_Finalize();
    return 0;
}
