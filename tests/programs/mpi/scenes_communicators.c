/* Scenes of two ranks: making a communicator is a meeting, and its messages are its own. */
#include "scenes.h"

enum { TAG = 5 };

static MPI_Group everyone;
static MPI_Comm plane, inter;

static const char *const ways[] = {
    "dup",        "dup_with_info", "idup",  "split",    "split_type",
    "create",     "create_group",  "cart",  "cart_sub", "graph",
    "dist_graph", "adjacent",      "inter", "merge",    "inter_dup",
};

static MPI_Comm make(const char *way)
{
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Request request;
    int other = 1 - rank, one = 1, zero = 0, ends[] = {1, 2}, edges[] = {1, 0}, kept[] = {1, 0};
    if (!strcmp(way, "dup"))
        MPI_Comm_dup(WORLD, &made);
    if (!strcmp(way, "dup_with_info"))
        MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &made);
    if (!strcmp(way, "idup")) {
        MPI_Comm_idup(WORLD, &made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (!strcmp(way, "split"))
        made = reversed_world();
    if (!strcmp(way, "split_type"))
        MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, other, MPI_INFO_NULL, &made);
    if (!strcmp(way, "create"))
        MPI_Comm_create(WORLD, everyone, &made);
    if (!strcmp(way, "create_group"))
        MPI_Comm_create_group(WORLD, everyone, TAG, &made);
    if (!strcmp(way, "cart"))
        MPI_Cart_create(WORLD, 1, &ranks, &zero, 1, &made);
    if (!strcmp(way, "cart_sub"))
        MPI_Cart_sub(plane, kept, &made);
    if (!strcmp(way, "graph"))
        MPI_Graph_create(WORLD, 2, ends, edges, 0, &made);
    if (!strcmp(way, "dist_graph"))
        MPI_Dist_graph_create(WORLD, 1, &rank, &one, &other, &one, MPI_INFO_NULL, 0, &made);
    if (!strcmp(way, "adjacent"))
        MPI_Dist_graph_create_adjacent(WORLD, 1, &other, &one, 1, &other, &one, MPI_INFO_NULL, 0,
                                       &made);
    if (!strcmp(way, "inter"))
        MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, TAG, &made);
    if (!strcmp(way, "merge"))
        MPI_Intercomm_merge(inter, other, &made);
    if (!strcmp(way, "inter_dup"))
        MPI_Comm_dup(inter, &made);
    return made;
}

static int partner_in(MPI_Comm comm)
{
    int own, is_inter;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_test_inter(comm, &is_inter);
    return is_inter ? 0 : 1 - own;
}

static void making(const char *way)
{
    if (rank == 0)
        lead();
    MPI_Comm made = make(way);
    if (rank == 1)
        follow();
    MPI_Comm_free(&made);
}

/* Two communicators are made alike. The second message, with the same tag, is received first. */
static void twins(const char *way)
{
    MPI_Comm first = make(way), second = make(way);
    int value = 0, partner = partner_in(first);
    if (rank == 0) {
        MPI_Send(&value, 1, MPI_INT, partner, TAG, first);
        lead();
        MPI_Send(&value, 1, MPI_INT, partner, TAG, second);
    } else {
        MPI_Recv(&value, 1, MPI_INT, partner, TAG, second, MPI_STATUS_IGNORE);
        follow();
        MPI_Recv(&value, 1, MPI_INT, partner, TAG, first, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
}

static void freed_while_pending(void)
{
    MPI_Comm comm = make("split");
    MPI_Request request;
    int value = 0;
    if (rank == 0) {
        lead();
        MPI_Isend(&value, 1, MPI_INT, partner_in(comm), TAG, comm, &request);
    } else {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, TAG, comm, &request);
    }
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        follow();
}

/* The halves of one split have nothing to do with each other. */
static void halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank, 0, &half);
    (rank == 0 ? lead : hang_back)();
    MPI_Barrier(half);
    MPI_Barrier(MPI_COMM_SELF);
    if (rank == 1)
        follow();
    MPI_Comm_free(&half);
}

int main(int count, char **arguments)
{
    int sizes[] = {2, 1}, periodic[] = {0, 0};
    (void)count;
    open_stage(arguments);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Cart_create(WORLD, 2, sizes, periodic, 0, &plane);
    inter = evens_and_odds();
    for (int i = 0; i < COUNT_OF(ways); i++) {
        if (scene(AWAITS, "making/%s", ways[i]))
            making(ways[i]);
        if (scene(AWAITS, "twins/%s", ways[i]))
            twins(ways[i]);
    }
    if (scene(AWAITS, "freed_while_pending"))
        freed_while_pending();
    if (scene(IGNORES, "halves"))
        halves();
    return close_stage();
}
