/* Scenes of any number of ranks: a collective makes a rank wait only for those whose data it needs.
 */
#include "collectives.h"
#include "scenes.h"

static const char *const form_names[] = {"blocking", "immediate", "persistent"};
static int out[MOST_RANKS], in[2][MOST_RANKS];

/* Leaders, followers and roots are given as ranks of the world. */
static MPI_Comm reversed, chain, line, inter;

static void play(collective kind, collective_form form, int leader, int follower, int root,
                 MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (form == PERSISTENT) {
        request = call_collective(kind, form, out, in[0], root, comm);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (rank == leader)
        lead();
    if (rank == follower)
        hang_back();
    if (form == PERSISTENT)
        MPI_Start(&request);
    else
        request = call_collective(kind, form, out, in[0], root, comm);
    if (form != BLOCKING)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == follower)
        follow();
    if (form == PERSISTENT)
        MPI_Request_free(&request);
}

static relation within_group(data_flow flow, int leader, int follower, int root)
{
    return flow == ALL_TO_ALL || (flow == FROM_ROOT && leader == root) ||
           (flow == TO_ROOT && follower == root) || (flow == UPWARDS && leader > follower) ||
           (flow == FROM_NEIGHBOURS && follower == leader + 1);
}

static void on_one_group(collective kind, collective_form form, int leader, int follower)
{
    const int root = 1;
    data_flow flow = collectives[kind].flow;
    if (scene(within_group(flow, leader, follower, root), "%s/%s/%d>%d", form_names[form],
              collectives[kind].name, leader, follower))
        play(kind, form, leader, follower, ranks - 1 - root,
             flow == FROM_NEIGHBOURS ? chain : reversed);
}

/* Data crosses between the groups of an inter-communicator, and never moves within one. */
static void on_two_groups(collective kind, collective_form form, int leader, int follower)
{
    const int root = 1;
    data_flow flow = collectives[kind].flow;
    if (flow == UPWARDS || flow == FROM_NEIGHBOURS)
        return;
    relation expected = leader % 2 != follower % 2 && within_group(flow, leader, follower, root);
    int named_root = rank == root ? MPI_ROOT : rank % 2 == root % 2 ? MPI_PROC_NULL : root / 2;
    if (scene(expected, "inter/%s/%s/%d>%d", form_names[form], collectives[kind].name, leader,
              follower))
        play(kind, form, leader, follower, named_root, inter);
}

static void between(int leader, int follower)
{
    for (collective_form form = BLOCKING; (int)form < COLLECTIVE_FORMS; form++)
        for (collective kind = 0; kind < COLLECTIVE_COUNT; kind++) {
            on_one_group(kind, form, leader, follower);
            if (ranks % 2 == 0)
                on_two_groups(kind, form, leader, follower);
        }
    if (scene(abs(leader - follower) == 1, "cartesian/%d>%d", leader, follower))
        play(Neighbor_alltoall, BLOCKING, leader, follower, 0, line);
}

/* Two collectives are under way at once, with the leader's work between their starts. */
static void overlapping(relation expected)
{
    if (!scene(expected, "overlapping/%s", expected == AWAITS ? "second" : "first"))
        return;
    MPI_Request both[2];
    both[0] = call_collective(Allreduce, IMMEDIATE, out, in[0], 0, reversed);
    if (rank == 0)
        lead();
    both[1] = call_collective(Allreduce, IMMEDIATE, out, in[1], 0, reversed);
    if (rank == 1) {
        hang_back();
        MPI_Wait(&both[expected == AWAITS], MPI_STATUS_IGNORE);
        follow();
    }
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

/* In `chain` data moves only to the next rank; in `line`, to both neighbours. */
static void make_topologies(void)
{
    int before = rank - 1, after = rank + 1, periodic = 0, weight = 1;
    MPI_Dist_graph_create_adjacent(WORLD, before >= 0, &before, &weight, after < ranks, &after,
                                   &weight, MPI_INFO_NULL, 0, &chain);
    MPI_Cart_create(WORLD, 1, &ranks, &periodic, 0, &line);
}

int main(int count, char **arguments)
{
    (void)count;
    open_stage(arguments);
    reversed = reversed_world();
    inter = evens_and_odds();
    make_topologies();
    between(0, 1);
    between(1, 0);
    if (ranks > 2) {
        between(ranks - 1, 0);
        between(ranks - 1, 1);
        between(1, ranks - 1);
    }
    overlapping(AWAITS);
    overlapping(IGNORES);
    return close_stage();
}
