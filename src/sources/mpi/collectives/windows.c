#include "sources/mpi/collectives/windows.h"

#include "base/array.h"
#include "sources/mpi/calls/fatal_errors.h"
#include "sources/mpi/transport/shared_chains.h"

#include <stdlib.h>

typedef enum { POSTED = 1, COMPLETED, EXCLUSIVE_LOCK, SHARED_LOCK } signal_kind;

typedef WP_ARRAY(wp_peer *) partner_list;

typedef struct {
    wp_comm *members;
    partner_list origins, targets; /* of the open epochs */
    WP_ARRAY(wp_deferred) posts;   /* of the targets, as far as they are followed */
    wp_map exclusive_locks;        /* the targets that this rank holds so */
    int locality;                  /* 1 if all members share memory, -1 if not, 0 until asked */
} window;

static wp_map windows;
static wp_segment *shared_chains;

void wp_windows_start(void)
{
    const wp_group *node = &wp_this_job.node;
    shared_chains = wp_group_share(node, node->rank == 0 ? wp_shared_chains_create() : NULL, true);
}

static window *find(MPI_Win handle)
{
    return wp_map_get(&windows, WP_HANDLE_KEY(handle));
}

/* NULL unless chains cross it. */
static window *find_tracked(const wp_call *call, MPI_Win handle)
{
    window *found = wp_mpi.chains ? find(handle) : NULL;
    if (found && found->members->tracked)
        return found;
    wp_call_unmodelled(call);
    return NULL;
}

static uint64_t key_of(const window *open, signal_kind kind, int rank)
{
    return wp_hash_word(wp_hash_word(open->members->id, -(uint64_t)kind - 1), (uint64_t)rank);
}

static bool remember(MPI_Win handle, wp_comm *members)
{
    WP_LOCKED;
    window *made = members ? wp_map_add_new(&windows, WP_HANDLE_KEY(handle), sizeof *made) : NULL;
    if (made)
        made->members = members;
    return made;
}

void wp_window_made(wp_call *call, wp_collective *collective, const MPI_Win *handle, int64_t bytes)
{
    wp_collective_end(call, collective);
    if (call->error != MPI_SUCCESS || !remember(*handle, collective->comm))
        wp_comm_release_copy(collective->comm);
    if (call->error == MPI_SUCCESS)
        wp_watch_window_errors(*handle);
    wp_call_names_memory(call, bytes);
}

static wp_comm *members_of(MPI_Win handle)
{
    WP_LOCKED;
    const window *found = find(handle);
    return found ? found->members : NULL;
}

void wp_window_fence(wp_call *call, wp_collective *collective, MPI_Win handle, int assertion)
{
    wp_comm *members = members_of(handle);
    /* With no epoch to close, a fence has nothing to wait for. */
    if (members && (assertion & MPI_MODE_NOPRECEDE))
        wp_loose_skip(collective, members);
    else
        wp_loose_begin(call, collective, members);
}

static void forget_posts(window *open)
{
    for (size_t i = 0; i < open->posts.count; i++)
        wp_step_hold(0, open->posts.items[i].step);
    open->posts.count = 0;
}

static wp_comm *forget(MPI_Win handle)
{
    WP_LOCKED;
    window *gone = wp_map_remove(&windows, WP_HANDLE_KEY(handle));
    if (!gone)
        return NULL;
    wp_comm *members = gone->members;
    forget_posts(gone);
    free(gone->posts.items);
    free(gone->origins.items);
    free(gone->targets.items);
    wp_map_clear(&gone->exclusive_locks, NULL);
    free(gone);
    return members;
}

void wp_window_free_begin(wp_call *call, wp_collective *collective, const MPI_Win *handle)
{
    wp_loose_begin(call, collective, handle ? forget(*handle) : NULL);
}

void wp_window_free_end(wp_call *call, wp_collective *collective)
{
    wp_collective_end(call, collective);
    if (collective->comm && shared_chains) {
        const window gone = {collective->comm};
        const int targets[] = {collective->comm->rank, WP_EVERY_TARGET};
        for (size_t i = 0; i < WP_COUNT_OF(targets); i++) {
            wp_shared_chain_remove(shared_chains, key_of(&gone, EXCLUSIVE_LOCK, targets[i]));
            wp_shared_chain_remove(shared_chains, key_of(&gone, SHARED_LOCK, targets[i]));
        }
    }
    wp_comm_release_copy(collective->comm);
}

static void list_partners(partner_list *list, MPI_Group group)
{
    int size = 0;
    if (group != MPI_GROUP_NULL)
        PMPI_Group_size(group, &size);
    list->count = 0;
    for (int rank = 0; rank < size; rank++) {
        int world_rank = wp_world_rank_in(group, rank);
        wp_peer *peer = world_rank == WP_NONE ? NULL : wp_peer_of(world_rank);
        if (peer)
            WP_ADD_COPY(*list, peer);
    }
}

static wp_channel channel_of(const window *open, signal_kind kind)
{
    return (wp_channel){key_of(open, kind, 0),
                        kind == POSTED ? WP_POST_COUNTER : WP_COMPLETE_COUNTER};
}

static void tell(const wp_call *call, const window *open, const partner_list *list,
                 signal_kind kind)
{
    for (size_t i = 0; i < list->count; i++)
        wp_call_send_chain(call, list->items[i], channel_of(open, kind), 0);
}

static void expect_posts(window *open)
{
    forget_posts(open);
    for (size_t i = 0; i < open->targets.count; i++) {
        wp_deferred chain, *kept;
        if (!wp_chain_expect(open->targets.items[i], channel_of(open, POSTED), NULL, &chain) ||
            !(kept = WP_ARRAY_ADD(open->posts)))
            continue;
        *kept = chain;
        wp_step_hold(chain.step, 0);
    }
}

/* An origin waits for its targets' posts in MPI_Win_start, in MPI_Win_complete, or never. */
static void hear_posts(wp_call *call, const window *open)
{
    for (size_t i = 0; i < open->posts.count; i++)
        wp_call_await_if_earlier(call, open->posts.items[i]);
}

void wp_window_post(wp_call *call, MPI_Win handle, MPI_Group origins)
{
    WP_LOCKED;
    window *open = find_tracked(call, handle);
    if (!open)
        return;
    list_partners(&open->origins, origins);
    tell(call, open, &open->origins, POSTED);
}

void wp_window_started(wp_call *call, MPI_Win handle, MPI_Group targets)
{
    WP_LOCKED;
    window *open = call->error == MPI_SUCCESS ? find_tracked(call, handle) : NULL;
    if (!open)
        return;
    list_partners(&open->targets, targets);
    wp_call_has_waited(call);
    expect_posts(open);
    hear_posts(call, open);
}

void wp_window_complete_begin(wp_call *call, MPI_Win handle)
{
    WP_LOCKED;
    const window *open = find_tracked(call, handle);
    if (open)
        tell(call, open, &open->targets, COMPLETED);
}

void wp_window_complete_end(wp_call *call, MPI_Win handle)
{
    WP_LOCKED;
    window *open = find_tracked(call, handle);
    if (!open)
        return;
    wp_call_has_waited(call);
    hear_posts(call, open);
    forget_posts(open);
    open->targets.count = 0;
}

void wp_window_waited(wp_call *call, MPI_Win handle, const int *done)
{
    if (call->error != MPI_SUCCESS || (done && !*done))
        return;
    WP_LOCKED;
    window *open = find_tracked(call, handle);
    if (!open)
        return;
    wp_call_has_waited(call);
    for (size_t i = 0; i < open->origins.count; i++) {
        wp_deferred chain;
        if (wp_chain_expect(open->origins.items[i], channel_of(open, COMPLETED), NULL, &chain))
            wp_call_await(call, &chain);
    }
    open->origins.count = 0;
}

static bool is_local(window *open)
{
    const wp_comm *members = open->members;
    if (!open->locality) {
        open->locality = shared_chains && members->size <= wp_this_job.node.size ? 1 : -1;
        for (int rank = 0; open->locality > 0 && rank < members->size; rank++)
            if (!wp_rank_is_local(wp_world_rank_in(members->group, rank)))
                open->locality = -1;
    }
    return open->locality > 0;
}

static void await_release(wp_call *call, const window *open, signal_kind kind, int target)
{
    wp_deferred released = {0};
    if (!call->follows ||
        !wp_shared_chain_read(shared_chains, key_of(open, kind, target), &released.chain))
        return;
    released.chain = wp_chain_shifted(released.chain, WP_FROM_JOB);
    wp_path_spend(WP_LOCAL_CHAIN_COST_NS);
    wp_call_await(call, &released);
}

/*
 * Each release leaves its chain in the node's shared chains. An exclusive one leaves it for every
 * target as well, where MPI_Win_lock_all looks.
 */
void wp_window_locked(wp_call *call, MPI_Win handle, int target, bool exclusive)
{
    if (call->error != MPI_SUCCESS || target == MPI_PROC_NULL)
        return;
    WP_LOCKED;
    window *open = find_tracked(call, handle);
    if (!open)
        return;
    if (!is_local(open)) {
        if (exclusive)
            wp_call_unmodelled(call);
        return;
    }
    wp_call_has_waited(call);
    wp_following.ceiling.is_unknown = true;
    await_release(call, open, EXCLUSIVE_LOCK, target);
    if (exclusive) {
        await_release(call, open, SHARED_LOCK, target);
        await_release(call, open, SHARED_LOCK, WP_EVERY_TARGET);
        wp_map_put(&open->exclusive_locks, (uint64_t)target, open);
    }
}

typedef struct {
    uint64_t keys[2]; /* the second may be 0 */
    int64_t known_ns; /* of the chain, at the release */
} release;

static void share_chain(const wp_deferred *known, const void *data)
{
    const release *left = data;
    wp_chain chain = wp_chain_shifted(known->chain, WP_TO_JOB);
    for (size_t i = 0; i < WP_COUNT_OF(left->keys) && left->keys[i]; i++)
        if (!wp_shared_chain_merge(shared_chains, left->keys[i], &chain))
            wp_miss_chain();
}

/* The next holder may have come and gone. That matters once it could show in a factor. */
static void share_late_chain(const wp_deferred *known, const void *data)
{
    static int64_t shortfall_ns;
    const release *left = data;
    if (known->marks & WP_CHAIN_DROPPED)
        return;
    share_chain(known, data);
    int64_t late_ns = known->chain.useful_ns - left->known_ns;
    if (late_ns > 0 && (shortfall_ns += late_ns) > left->known_ns / 1000)
        wp_miss_chain();
}

void wp_window_unlock(wp_call *call, MPI_Win handle, int target)
{
    WP_LOCKED;
    window *open = target != MPI_PROC_NULL ? find_tracked(call, handle) : NULL;
    if (!open || !is_local(open))
        return;
    bool exclusive = wp_map_remove(&open->exclusive_locks, (uint64_t)target);
    if (!wp_path_is_followed())
        return;
    signal_kind kind = exclusive ? EXCLUSIVE_LOCK : SHARED_LOCK;
    wp_deferred chain = wp_call_chain(call);
    release left = {
        {key_of(open, kind, target), exclusive ? key_of(open, kind, WP_EVERY_TARGET) : 0},
        chain.chain.useful_ns};
    wp_path_spend(WP_LOCAL_CHAIN_COST_NS);
    share_chain(&chain, &left);
    if (chain.step)
        WP_WHEN_KNOWN(&chain, share_late_chain, &left);
}

void wp_window_accessed(wp_call *call, MPI_Win handle, int target, int64_t count, MPI_Datatype type,
                        bool writes)
{
    if (call->error != MPI_SUCCESS || target == MPI_PROC_NULL)
        return;
    uint64_t bytes = wp_bytes(count, type);
    wp_call_add_bytes(call, bytes);
    WP_LOCKED;
    const window *open = find(handle);
    if (!open)
        return;
    wp_peer *peer = wp_comm_peer(open->members, target);
    if (peer && writes && call->counts)
        wp_peer_count_message(peer, bytes);
    if (wp_mpi.events) {
        wp_event_name_comm(&call->event, open->members);
        *(writes ? &call->event.to : &call->event.from) =
            wp_event_peer_of(peer, target, WP_NONE, bytes);
    }
}
