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

static int end_slowly(MPI_Comm comm, int key, void *value, void *context)
{
    (void)comm, (void)key, (void)value, (void)context;
    paper_sleep(200);
    return MPI_SUCCESS;
}

static void spend_time_in_mpi(void)
{
    int key;
    MPI_Comm own;
    MPI_Comm_dup(MPI_COMM_SELF, &own);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_slowly, &key, NULL);
    MPI_Comm_set_attr(own, key, NULL);
    MPI_Comm_free(&own);
}

static void meet_slowly(void)
{
    MPI_Op slow;
    MPI_Op_create(add_slowly, 1, &slow);
    MPI_Allreduce(&(int){0}, &(int){0}, 1, MPI_INT, slow, WORLD); /* place: after */
    MPI_Op_free(&slow);
}

/* Rank 1 waits for rank 0's work in a send that is too large to be buffered, or else after it. */
static void large_send(bool works_first, bool meets)
{
    static char message[1 << 20];
    hold_chains_back();
    MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Send(message, sizeof message, MPI_CHAR, 0, 0, WORLD); /* place: large */
    } else {
        paper_sleep(works_first ? 300 : 0);
        /* Time in MPI holds the sender up as a slow network would. */
        if (!works_first)
            spend_time_in_mpi();
        MPI_Recv(message, sizeof message, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
        paper_sleep(works_first ? 0 : 300);
    }
    if (meets)
        meet_slowly();
    let_chains_go();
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

/* NOLINTNEXTLINE(readability-function-size): each call is a site. */
static void hundreds(void)
{
    TEN(TEN(TEN(paper_sleep(rank * 0.2); MPI_Barrier(WORLD);)))
}

int main(int count, char **words)
{
    REQUIRE(count == 2);
    start_mpi(MPI_THREAD_SINGLE);
    if (strcmp(words[1], "causes") == 0)
        one_cause_each();
    if (strcmp(words[1], "probed") == 0)
        probed();
    if (strncmp(words[1], "send", strlen("send")) == 0)
        large_send(!strstr(words[1], "slow"), !strstr(words[1], "last"));
    if (strcmp(words[1], "hundreds") == 0)
        hundreds();
    if (strcmp(words[1], "thousands") == 0)
        thousands();
    return MPI_Finalize();
}
