#include "sources/mpi/calls/comms.h"

#include <stdlib.h>

enum { WORLD_ID = 1, SELF_ID = 2 };

wp_comm *wp_world_comm;

static struct {
    wp_map by_handle;
    MPI_Group world_group;
    wp_map foundings; /* for the members and the tag: a count in place of the pointer */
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

static void announce(const wp_comm *comm)
{
    int remote_size = comm->is_inter ? comm->peer_count : 0;
    int32_t *members = calloc((size_t)comm->size + (size_t)remote_size, sizeof *members);
    if (!members)
        return;
    for (int i = 0; i < comm->size; i++)
        members[i] = wp_world_rank_in(comm->own_group, i);
    for (int i = 0; i < remote_size; i++)
        members[comm->size + i] = wp_world_rank_in(comm->group, i);
    WP_TELL_SOURCES(communicator,
                    &(wp_membership){comm->id, comm->rank, comm->size, remote_size, members});
    free(members);
}

static void describe(wp_comm *comm)
{
    int is_inter = 0;
    PMPI_Comm_test_inter(comm->handle, &is_inter);
    PMPI_Comm_rank(comm->handle, &comm->rank);
    PMPI_Comm_size(comm->handle, &comm->size);
    PMPI_Comm_group(comm->handle, &comm->own_group);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm->handle, &comm->group);
    PMPI_Group_size(comm->group, &comm->peer_count);
    comm->is_inter = is_inter;
    comm->described = true;

    if (comm->id != WORLD_ID) {
        /* This tells apart the communicators that one call has split off. */
        int own = wp_world_rank_in(comm->own_group, 0), other = wp_world_rank_in(comm->group, 0);
        comm->id = wp_hash_word(comm->id, (uint64_t)WP_MIN(own, other));
        if (wp_mpi.arrivals && comm->tracked)
            announce(comm);
    }
}

void wp_comm_destroy(wp_comm *comm)
{
    if (comm->described) {
        PMPI_Group_free(&comm->group);
        PMPI_Group_free(&comm->own_group);
    }
    wp_map_clear(&comm->peers, NULL);
    wp_map_clear(&comm->world_ranks, NULL);
    free(comm->neighbours);
    free(comm->tree);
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

wp_comm *wp_comm_copy(MPI_Comm handle)
{
    WP_LOCKED;
    wp_comm *parent = wp_comm_find(handle);
    if (!parent || parent->is_inter)
        return NULL;
    wp_comm *copy = create(parent->handle, next_child_id(parent), parent->tracked);
    if (copy) {
        describe(copy);
        copy->handle = MPI_COMM_NULL;
    }
    return copy;
}

void wp_comm_release_copy(wp_comm *copy)
{
    WP_LOCKED;
    wp_comm_release(copy);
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
    wp_map_clear(&comms.foundings, NULL);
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

/* Adds a hash of the group's members. False if one is outside the job. */
static bool hash_members(int (*get_group)(MPI_Comm, MPI_Group *), MPI_Comm handle, uint64_t *sum)
{
    MPI_Group group;
    int size = 0, world_rank = 0;
    get_group(handle, &group);
    PMPI_Group_size(group, &size);
    uint64_t hash = WP_HASH_SEED;
    for (int rank = 0; rank < size && world_rank != WP_NONE; rank++)
        hash = wp_hash_word(hash, (uint64_t)(world_rank = wp_world_rank_in(group, rank)));
    PMPI_Group_free(&group);
    *sum += hash;
    return world_rank != WP_NONE;
}

bool wp_comm_founded(wp_call *call, uint64_t tag, const MPI_Comm *made)
{
    /* A program may use a new tag each time, and each would cost a count. */
    enum { DISTINCT_TAGS = 251 };
    if (call->error != MPI_SUCCESS || *made == MPI_COMM_NULL)
        return false;
    int is_inter = 0;
    PMPI_Comm_test_inter(*made, &is_inter);
    uint64_t key = tag % DISTINCT_TAGS;
    bool tracked = hash_members(PMPI_Comm_group, *made, &key) &&
                   (!is_inter || hash_members(PMPI_Comm_remote_group, *made, &key));
    if (!tracked)
        wp_call_unmodelled(call);
    WP_LOCKED;
    uintptr_t count = (uintptr_t)wp_map_get(&comms.foundings, key) + 1;
    if (tracked && !wp_map_put(&comms.foundings, key, (void *)count))
        wp_miss_chain();
    return add(*made, wp_hash_word(key, count), tracked) != NULL;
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
