#include "sources/mpi/peers/peers.h"

#include <stdlib.h>

static struct {
    wp_map by_rank;
    wp_segment *queues;
    int *local_ranks; /* in rising order */
    size_t local_count;
} peers;

static wp_node_times own_times;
wp_node_times *wp_this_node_times = &own_times;
wp_peer *wp_first_peer;
int wp_ranks_per_node = 1;

static void find_ranks_per_node(void)
{
    const wp_group *world = &wp_this_job.world;
    int64_t most = wp_this_job.node.size;
    world->ops->maximum(world, &most, 1);
    int64_t is_uneven = world->rank / most != wp_this_job.node_index;
    world->ops->maximum(world, &is_uneven, 1);
    wp_ranks_per_node = is_uneven ? 1 : (int)most;
}

void wp_peers_start(void)
{
    find_ranks_per_node();
    wp_mpi.has_remote_peers = true;
    own_times.clock_offset_ns = -wp_monotonic_ns();
    const wp_group *node = &wp_this_job.node;
    size_t count = (size_t)node->size;
    int *ranks = calloc(count, sizeof *ranks);
    wp_segment *segment =
        wp_group_share(node, node->rank == 0 ? wp_local_queues_create(count) : NULL, ranks != NULL);
    if (!segment) {
        free(ranks);
        return;
    }
    wp_this_node_times = wp_local_queues_times(segment);
    if (node->rank == 0)
        atomic_store(&wp_this_node_times->clock_offset_ns, own_times.clock_offset_ns);
    node->ops->gather(node, &wp_mpi.rank, ranks, sizeof *ranks);
    node->ops->broadcast(node, ranks, count * sizeof *ranks);
    peers.queues = segment;
    peers.local_ranks = ranks;
    peers.local_count = count;
    wp_mpi.has_remote_peers = node->size < wp_this_job.world.size;
}

static int compare_ranks(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static const int *find_local(int world_rank)
{
    return peers.local_count ? bsearch(&world_rank, peers.local_ranks, peers.local_count,
                                       sizeof world_rank, compare_ranks)
                             : NULL;
}

bool wp_rank_is_local(int world_rank)
{
    return find_local(world_rank) != NULL;
}

wp_peer *wp_peer_of(int world_rank)
{
    wp_peer *peer = wp_map_get(&peers.by_rank, (uint64_t)world_rank);
    if (peer || !(peer = wp_map_add_new(&peers.by_rank, (uint64_t)world_rank, sizeof *peer)))
        return peer;
    peer->world_rank = world_rank;
    peer->next = wp_first_peer;
    wp_first_peer = peer;
    const int *local = find_local(world_rank);
    if (local) {
        size_t own = (size_t)wp_this_job.node.rank, other = (size_t)(local - peers.local_ranks);
        peer->is_local = true;
        peer->outgoing = wp_local_queue_open(peers.queues, peers.local_count, own, other);
        peer->incoming = wp_local_queue_open(peers.queues, peers.local_count, other, own);
    }
    return peer;
}
