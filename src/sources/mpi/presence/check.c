#include "sources/mpi/presence/check.h"

#include "launch/launcher.h"
#include "os/run_reason.h"
#include "settings/settings.h"

#include <mpi.h>

#define UNMEASURED "so this job runs without being measured. "

enum {
    /* Up to this size, each rank looks up every other, and no message is needed. */
    SMALL_JOB = 32,
    /* The same for sessions, which have no MPI_COMM_WORLD, and for the store of one node. */
    LARGEST_JOB_WITHOUT_TREE = 1024,
    CHILDREN = 4,
    TAG = 0
};

typedef struct {
    wp_presence first_call;
    int rank, size;
} inquiry;

static bool takes_part(const inquiry *call, int rank)
{
    wp_presence presence = wp_presence_of(rank);
    return presence == call->first_call || presence == WP_STARTS_UNKNOWN;
}

/* This and the next give a rank that takes no part, or the job's size if there is none. */
static int look_up_all(const inquiry *call)
{
    int rank = 0;
    while (rank < call->size && takes_part(call, rank))
        rank++;
    return rank;
}

static void send_to(int rank, int missing)
{
    PMPI_Send(&missing, 1, MPI_INT, rank, TAG, MPI_COMM_WORLD);
}

static int receive_from(int rank)
{
    int missing = rank;
    PMPI_Recv(&missing, 1, MPI_INT, rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return missing;
}

/*
 * Each rank looks up its neighbours in a tree, and the findings go up and down it. A missing rank
 * cuts the tree, and every piece borders on one. The program cannot meet these messages: they pass
 * only between ranks that are still in MPI_Init, and each is received there.
 */
static int look_up_neighbours(const inquiry *call)
{
    int missing = call->size, children[CHILDREN], count = 0;
    int64_t first = (int64_t)call->rank * CHILDREN + 1;
    for (int64_t child = first; child < first + CHILDREN && child < call->size; child++) {
        int found = (int)child;
        if (takes_part(call, found)) {
            children[count++] = found;
            found = receive_from(found);
        }
        missing = WP_MIN(missing, found);
    }
    int parent = (call->rank - 1) / CHILDREN;
    if (call->rank > 0 && takes_part(call, parent)) {
        send_to(parent, missing);
        missing = receive_from(parent);
    } else if (call->rank > 0) {
        missing = parent;
    }
    for (int i = 0; i < count; i++)
        send_to(children[i], missing);
    return missing;
}

/* Each rank stops at the next one below it, so all together make one look-up for each rank. */
static bool is_first_with_wattpath(int rank)
{
    while (--rank >= 0)
        if (wp_presence_of(rank) != WP_ABSENT || wp_presence_is_in_other_store(rank))
            return false;
    return true;
}

static void name_missing(int rank)
{
    bool is_absent = wp_presence_of(rank) == WP_ABSENT;
    if (is_absent && wp_presence_is_in_other_store(rank))
        wp_warn_unmeasured("some ranks begin with MPI_Init, and some with a session, " UNMEASURED
                           "Make those calls in the same order");
    else if (is_absent)
        wp_warn_unmeasured("rank %d has no wattpath, " UNMEASURED
                           "Start every rank with `wattpath run`, and link its MPI dynamically",
                           rank);
    else
        wp_warn_unmeasured("some ranks first meet the others in MPI_Init, and some in "
                           "MPI_Comm_create_from_group, " UNMEASURED
                           "Make those calls in the same order");
}

static bool conclude(const inquiry *call, int missing)
{
    if (missing < call->size && is_first_with_wattpath(call->rank))
        name_missing(missing);
    return missing == call->size;
}

static bool take_users_word(const inquiry *call)
{
    static wp_settings settings;
    wp_settings_load(&settings, NULL, NULL);
    if (settings.all_ranks || wp_launch_is_inside_run())
        return true;
    if (call->rank == 0)
        wp_warn_unmeasured(
            "this launcher does not show whether every rank has wattpath, " UNMEASURED
            "If all have it, use `wattpath run --all-ranks` or set WATTPATH_ALL_RANKS=yes");
    return false;
}

bool wp_all_are_present(wp_presence first_call, int rank, int size)
{
    if (size == 1)
        return true;
    const inquiry call = {first_call, rank, size};
    wp_sight sight = wp_presence_sight(rank);
    if (sight == WP_SEES_JOB && size > SMALL_JOB && first_call == WP_STARTS_IN_INIT)
        return conclude(&call, look_up_neighbours(&call));
    if (sight == WP_SEES_NOBODY || size > LARGEST_JOB_WITHOUT_TREE)
        return take_users_word(&call);
    int missing = look_up_all(&call);
    /* A rank that is not seen may be on another node. */
    if (missing < size && sight == WP_SEES_NODE && wp_launch_from_environment().local_size != size)
        return take_users_word(&call);
    return conclude(&call, missing);
}
