#include "sources/mpi/collectives/relays.h"

#include "model/rank_tree.h"

#include <stdlib.h>

enum { PARENT = 0, NOBODY = -1 };

/* A rank's neighbours: its parent, if it has one, and then its children. */
typedef struct wp_tree {
    int count, end;
    struct {
        wp_peer *peer;
        int rank;
    } edges[];
} tree;

typedef struct {
    const tree *tree;
    wp_channel channel;
} relay;

static int node_of(const wp_comm *comm, int rank)
{
    return wp_world_rank_in(comm->own_group, rank) / wp_ranks_per_node;
}

/* How many members the first node has, if they come first. To look at all could take seconds. */
static int find_block(const wp_comm *comm)
{
    int node = node_of(comm, 0), inside = 0, outside = WP_MIN(comm->size, wp_ranks_per_node);
    while (outside - inside > 1) {
        int middle = inside + (outside - inside) / 2;
        *(node_of(comm, middle) == node ? &inside : &outside) = middle;
    }
    return outside;
}

static WP_COLD tree *grow_tree(wp_comm *comm)
{
    wp_tree_place place;
    wp_tree_find_place(&place, comm->rank, comm->size, find_block(comm));
    tree *grown = calloc(1, sizeof *grown + (size_t)(place.child_count + 1) * sizeof *grown->edges);
    if (!grown)
        return NULL;
    grown->count = place.child_count + 1;
    grown->end = place.end;
    for (int edge = 0; edge < grown->count; edge++) {
        int rank = grown->edges[edge].rank =
            edge == PARENT ? place.parent : place.children[edge - 1];
        grown->edges[edge].peer =
            rank < 0 ? NULL : wp_peer_of(wp_world_rank_in(comm->own_group, rank));
    }
    /* The tops of the two groups are each other's parent. */
    if (comm->is_inter && comm->rank == 0)
        grown->edges[PARENT].peer = wp_comm_peer(comm, 0);
    return grown;
}

static void give(const relay *along, int edge, const wp_deferred *chain)
{
    wp_peer *peer = along->tree->edges[edge].peer;
    if (peer)
        wp_chain_send(peer, along->channel, 0, chain);
}

static void take(const relay *along, int edge, wp_deferred *chain)
{
    wp_peer *peer = along->tree->edges[edge].peer;
    wp_deferred taken;
    if (peer && wp_chain_expect(peer, along->channel, NULL, &taken))
        wp_deferred_merge(chain, &taken);
}

static void give_to_all_but(const relay *along, int left_out, const wp_deferred *chain)
{
    for (int edge = 0; edge < along->tree->count; edge++)
        if (edge != left_out)
            give(along, edge, chain);
}

static void take_from_all_but(const relay *along, int left_out, wp_deferred *chain)
{
    for (int edge = 0; edge < along->tree->count; edge++)
        if (edge != left_out)
            take(along, edge, chain);
}

static int edge_towards(const wp_comm *comm, int root)
{
    if (root == comm->rank)
        return NOBODY;
    int edge = root > comm->rank && root < comm->tree->end ? comm->tree->count - 1 : PARENT;
    while (edge != PARENT && comm->tree->edges[edge].rank > root)
        edge--;
    return edge;
}

static wp_deferred relay_to_all(const relay *along, bool keeps_own, const wp_deferred *own)
{
    wp_deferred up = *own, down = {0};
    take_from_all_but(along, PARENT, &up);
    give(along, PARENT, &up);
    if (keeps_own)
        down = up;
    take(along, PARENT, &down);
    give_to_all_but(along, PARENT, &down);
    return down;
}

/* Each child heads the ranks that follow those of the child before. */
static wp_deferred relay_to_later(const relay *along, const wp_deferred *own)
{
    wp_deferred earlier = {0}, up = *own;
    take(along, PARENT, &earlier);
    for (int edge = PARENT + 1; edge < along->tree->count; edge++) {
        wp_deferred before = earlier;
        wp_deferred_merge(&before, &up);
        give(along, edge, &before);
        take(along, edge, &up);
    }
    give(along, PARENT, &up);
    return earlier;
}

wp_deferred wp_relay(wp_comm *comm, wp_relay_shape shape, int root, bool hears_own_group,
                     wp_channel channel, const wp_deferred *own)
{
    if (WP_UNLIKELY(!comm->tree) && !(comm->tree = grow_tree(comm))) {
        wp_miss_chain();
        return (wp_deferred){0};
    }
    channel.marks = WP_CHAIN_PARTIAL;
    const relay along = {comm->tree, channel};
    if (shape == WP_ALL_TO_ALL)
        return relay_to_all(&along, comm->rank == 0 && hears_own_group, own);
    if (shape == WP_TO_LATER_RANKS)
        return relay_to_later(&along, own);
    int towards = edge_towards(comm, root);
    wp_deferred chain = shape == WP_TO_ROOT || towards == NOBODY ? *own : (wp_deferred){0};
    if (shape == WP_FROM_ROOT) {
        if (towards != NOBODY)
            take(&along, towards, &chain);
        give_to_all_but(&along, towards, &chain);
    } else {
        take_from_all_but(&along, towards, &chain);
        if (towards != NOBODY)
            give(&along, towards, &chain);
    }
    return chain;
}
