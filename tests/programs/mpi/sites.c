/* Two ranks that wait at known lines, each for one cause. The first argument names a scene. */
#include "common.h"
#include "late_chains.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature. */
static void add_slowly(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    paper_sleep(100);
}

static void one_cause_each(void)
{
    int baton = 0, other = 0;
    hold_chains_back();
    /* Rank 1 might otherwise fall asleep before it has answered rank 0's send. */
    MPI_Barrier(WORLD);
    paper_sleep(rank ? 500 : 0);
    MPI_Barrier(WORLD); /* place: uneven */
    if (rank == 1)
        MPI_Recv(&baton, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* place: turn */
    paper_sleep(200);
    if (rank == 0)
        MPI_Send(&baton, 1, MPI_INT, 1, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &baton, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Op slow;
    MPI_Op_create(add_slowly, 1, &slow);
    MPI_Allreduce(&baton, &other, 1, MPI_INT, slow, WORLD); /* place: slow */
    MPI_Op_free(&slow);
    let_chains_go();
}

/* The time passes in one call, and the next learns whose work it was for. */
static void probed(void)
{
    int baton = 0;
    if (rank == 0) {
        paper_sleep(300);
        MPI_Send(&baton, 1, MPI_INT, 1, 0, WORLD);
        return;
    }
    for (int has_come = 0; !has_come;)
        MPI_Iprobe(0, 0, WORLD, &has_come, MPI_STATUS_IGNORE); /* place: probe */
    MPI_Recv(&baton, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

#define TEN(code) code code code code code code code code code code

/* NOLINTNEXTLINE(readability-function-size): each call is a site. */
static void thousands(void)
{
    int own;
    TEN(TEN(TEN(MPI_Comm_rank(WORLD, &own); MPI_Comm_size(WORLD, &own);)))
    TEN(TEN(TEN(MPI_Comm_rank(WORLD, &own);)))
    paper_sleep(rank ? 200 : 0);
    MPI_Barrier(WORLD); /* place: late */
}

int main(int count, char **words)
{
    REQUIRE(count == 2);
    start_mpi(MPI_THREAD_SINGLE);
    if (strcmp(words[1], "causes") == 0)
        one_cause_each();
    if (strcmp(words[1], "probed") == 0)
        probed();
    if (strcmp(words[1], "thousands") == 0)
        thousands();
    return MPI_Finalize();
}
