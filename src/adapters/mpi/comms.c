#include "adapters/mpi/comms.h"

#include "adapters/mpi/twins.h"

#include <stdlib.h>

enum { WORLD_ID = 1, SELF_ID = 2 };

wp_comm *wp_world_comm;

static struct {
    wp_map by_handle;
    MPI_Group world_group;
    uint64_t founded;
} comms;

int wp_world_rank_in(MPI_Group group, int rank)
{
    int world_rank = MPI_UNDEFINED;
    PMPI_Group_translate_ranks(group, 1, &rank, comms.world_group, &world_rank);
    return world_rank < 0 ? WP_NONE : world_rank;
}

wp_peer *wp_comm_meet(wp_comm *comm, int rank)
{
    if (rank < 0 || rank >= comm->peer_count)
        return NULL;
    int world_rank = wp_world_rank_in(comm->group, rank);
    wp_peer *peer = world_rank == WP_NONE ? NULL : wp_peer_of(world_rank);
    if (peer)
        wp_map_put(&comm->peers, (uint64_t)rank, peer);
    return peer;
}

static void announce(const wp_comm *comm, MPI_Group own_group)
{
    int remote_size = comm->is_inter ? comm->peer_count : 0;
    int32_t *members = calloc((size_t)comm->size + (size_t)remote_size, sizeof *members);
    if (!members)
        return;
    for (int i = 0; i < comm->size; i++)
        members[i] = wp_world_rank_in(own_group, i);
    for (int i = 0; i < remote_size; i++)
        members[comm->size + i] = wp_world_rank_in(comm->group, i);
    wp_observers_communicator(
        &(wp_membership){comm->id, comm->rank, comm->size, remote_size, members});
    free(members);
}

static void describe(wp_comm *comm)
{
    int is_inter = 0;
    MPI_Group own_group;
    PMPI_Comm_test_inter(comm->handle, &is_inter);
    PMPI_Comm_rank(comm->handle, &comm->rank);
    PMPI_Comm_size(comm->handle, &comm->size);
    PMPI_Comm_group(comm->handle, &own_group);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm->handle, &comm->group);
    PMPI_Group_size(comm->group, &comm->peer_count);
    comm->is_inter = is_inter;
    comm->described = true;

    comm->is_local = !is_inter && comm->size <= WP_LOCAL_COMM_LIMIT;
    for (int rank = 0; comm->is_local && rank < comm->size; rank++)
        comm->is_local = wp_rank_is_local(wp_world_rank_in(own_group, rank));
    if (comm->id != WORLD_ID) {
        /* This tells apart the communicators that one call has split off. */
        int own = wp_world_rank_in(own_group, 0), other = wp_world_rank_in(comm->group, 0);
        comm->id = wp_hash_word(comm->id, (uint64_t)WP_MIN(own, other));
        if (wp_mpi.arrivals && comm->tracked)
            announce(comm, own_group);
    }
    PMPI_Group_free(&own_group);
}

void wp_comm_destroy(wp_comm *comm)
{
    if (comm->described)
        PMPI_Group_free(&comm->group);
    wp_map_clear(&comm->peers, NULL);
    free(comm->neighbours);
    free(comm);
}

static wp_comm *create(MPI_Comm handle, uint64_t id, bool tracked)
{
    wp_comm *comm = calloc(1, sizeof *comm);
    if (comm)
        *comm = (wp_comm){.handle = handle, .id = id, .tracked = tracked, .references = 1};
    return comm;
}

static wp_comm *add(MPI_Comm handle, uint64_t id, bool tracked)
{
    wp_comm_release(wp_map_remove(&comms.by_handle, WP_HANDLE_KEY(handle)));
    wp_comm *comm = create(handle, id, tracked);
    if (comm && wp_map_put(&comms.by_handle, WP_HANDLE_KEY(handle), comm))
        return comm;
    free(comm);
    return NULL;
}

wp_comm *wp_comm_look_up(MPI_Comm handle)
{
    wp_comm *comm = wp_map_get(&comms.by_handle, WP_HANDLE_KEY(handle));
    if (comm && WP_UNLIKELY(!comm->described))
        describe(comm);
    return comm;
}

wp_comm *wp_comm_adopt(MPI_Comm handle)
{
    add(handle, 0, false);
    return wp_comm_look_up(handle);
}

static uint64_t next_child_id(wp_comm *parent)
{
    return wp_hash_word(wp_hash_word(WP_HASH_SEED, parent->id), ++parent->children);
}

wp_comm *wp_comm_copy(wp_comm *parent)
{
    wp_comm *copy = create(parent->handle, next_child_id(parent), parent->tracked);
    if (copy) {
        describe(copy);
        copy->handle = MPI_COMM_NULL;
    }
    return copy;
}

void wp_comms_start(void)
{
    PMPI_Comm_group(wp_mpi.world, &comms.world_group);
}

void wp_comms_add_predefined(void)
{
    WP_LOCKED;
    add(MPI_COMM_WORLD, WORLD_ID, true);
    add(MPI_COMM_SELF, SELF_ID, true);
    wp_world_comm = wp_comm_look_up(MPI_COMM_WORLD);
}

static void release_value(void *comm)
{
    wp_comm_release(comm);
}

void wp_comms_finish(void)
{
    wp_world_comm = NULL;
    wp_map_clear(&comms.by_handle, release_value);
    PMPI_Group_free(&comms.world_group);
}

void wp_call_names_comm(wp_call *call, MPI_Comm handle)
{
    /* Programs ask for their rank from any thread, whatever they have told MPI. */
    if (!wp_mpi.events || call->error != MPI_SUCCESS ||
        (handle != MPI_COMM_WORLD && !wp_mpi.threaded &&
         !pthread_equal(pthread_self(), wp_mpi.main_thread)))
        return;
    WP_LOCKED;
    const wp_comm *comm = wp_comm_get(handle);
    if (comm)
        wp_event_name_comm(&call->event, comm);
}

void wp_comm_derived(wp_call *call, MPI_Comm parent, const MPI_Comm *made)
{
    if (call->error != MPI_SUCCESS)
        return;
    WP_LOCKED;
    wp_comm *origin = wp_comm_get(parent);
    uint64_t id = origin ? next_child_id(origin) : 0;
    if (*made != MPI_COMM_NULL)
        add(*made, id, origin && origin->tracked);
}

static bool lies_in_world(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm handle)
{
    MPI_Group group, outside;
    int outside_count = 1;
    get_group(handle, &group);
    PMPI_Group_difference(group, comms.world_group, &outside);
    PMPI_Group_size(outside, &outside_count);
    if (outside != MPI_GROUP_EMPTY)
        PMPI_Group_free(&outside);
    PMPI_Group_free(&group);
    return outside_count == 0;
}

static uint64_t propose_id(void)
{
    WP_LOCKED;
    return wp_hash_word(wp_hash_word(WP_HASH_SEED, ~(uint64_t)wp_mpi.rank), ++comms.founded);
}

void wp_comm_founded(wp_call *call, const MPI_Comm *made)
{
    if (call->error != MPI_SUCCESS || *made == MPI_COMM_NULL)
        return;
    int is_inter = 0;
    PMPI_Comm_test_inter(*made, &is_inter);
    /* A process outside the job may have no wattpath to answer with. */
    bool tracked = lies_in_world(PMPI_Comm_group, *made) &&
                   (!is_inter || lies_in_world(PMPI_Comm_remote_group, *made));
    wp_mail mail = {propose_id(), wp_call_chain(call)};
    if (!tracked)
        wp_call_unmodelled(call);
    else
        wp_twin_agree(*made, is_inter, &mail);
    if (wp_mpi.chains)
        wp_call_await(call, &mail.chain);
    WP_LOCKED;
    add(*made, mail.key, tracked);
}

void wp_comm_joined(wp_call *call, const MPI_Comm *made)
{
    WP_LOCKED;
    if (call->error == MPI_SUCCESS && *made != MPI_COMM_NULL)
        add(*made, 0, false);
}

wp_comm *wp_comm_free_begin(const MPI_Comm *handle)
{
    WP_LOCKED;
    wp_comm *comm = handle ? wp_map_get(&comms.by_handle, WP_HANDLE_KEY(*handle)) : NULL;
    return comm ? wp_comm_hold(comm) : NULL;
}

void wp_comm_free_end(wp_call *call, wp_comm *doomed)
{
    if (!doomed)
        return;
    WP_LOCKED;
    /* Another thread may have been given the same handle by now. */
    uint64_t key = WP_HANDLE_KEY(doomed->handle);
    if (call->error == MPI_SUCCESS && wp_map_get(&comms.by_handle, key) == doomed) {
        wp_map_remove(&comms.by_handle, key);
        doomed->references--;
    }
    wp_comm_release(doomed);
}
