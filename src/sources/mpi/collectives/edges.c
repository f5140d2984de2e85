#include "sources/mpi/collectives/edges.h"

#include <stdlib.h>

struct wp_neighbours {
    int source_count, target_count;
    int ranks[]; /* in that order; then room for the weights that MPI insists on writing */
};

static int count_neighbours(const wp_comm *comm, int topology, int *target_count)
{
    int source_count = 0, weighted;
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm->handle, &source_count, target_count, &weighted);
        return source_count;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(comm->handle, comm->rank, &source_count);
    else if (topology == MPI_CART && PMPI_Cartdim_get(comm->handle, &source_count) == MPI_SUCCESS)
        source_count *= 2;
    return *target_count = source_count;
}

static WP_COLD struct wp_neighbours *find_neighbours(const wp_comm *comm)
{
    int topology = MPI_UNDEFINED, targets = 0;
    PMPI_Topo_test(comm->handle, &topology);
    int sources = count_neighbours(comm, topology, &targets), both = sources + targets;
    struct wp_neighbours *found = calloc(1, sizeof *found + 2 * (size_t)both * sizeof(int));
    if (!found)
        return NULL;
    found->source_count = sources;
    found->target_count = targets;
    int *ranks = found->ranks;
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors(comm->handle, sources, ranks, ranks + both, targets,
                                  ranks + sources, ranks + both + sources);
        return found;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors(comm->handle, comm->rank, sources, ranks);
    for (int i = 0; topology == MPI_CART && i < sources; i += 2)
        PMPI_Cart_shift(comm->handle, i / 2, 1, &ranks[i], &ranks[i + 1]);
    for (int i = 0; i < sources; i++)
        ranks[sources + i] = ranks[i];
    return found;
}

static void use_neighbours(wp_comm *comm, wp_edges *to, wp_edges *from)
{
    if (!comm->neighbours)
        comm->neighbours = find_neighbours(comm);
    const struct wp_neighbours *neighbours = comm->neighbours;
    from->end = neighbours ? neighbours->source_count : 0;
    to->end = neighbours ? neighbours->target_count : 0;
    if (neighbours) {
        from->ranks = neighbours->ranks;
        to->ranks = neighbours->ranks + neighbours->source_count;
    }
}

static bool is_root(const wp_comm *comm, int root)
{
    return root == (comm->is_inter ? MPI_ROOT : comm->rank);
}

/* The root has the edges of `many`; any other rank has one, to or from the root. */
static void use_root(const wp_comm *comm, int root, wp_edges *many, wp_edges *one)
{
    if (is_root(comm, root)) {
        one->end = 0;
        return;
    }
    bool takes_part = root >= 0 && root < comm->peer_count;
    many->end = 0;
    one->first = takes_part ? root : 0;
    one->end = takes_part ? root + 1 : 0;
}

void wp_edges_of(const wp_collective_arguments *arguments, wp_comm *comm, wp_edges *to,
                 wp_edges *from)
{
    const wp_blocks *in = arguments->in.form ? &arguments->in : &arguments->out;
    bool in_place = arguments->send_buffer == MPI_IN_PLACE;
    *to = (wp_edges){0, comm->peer_count, NULL, in_place ? in : &arguments->out, WP_NONE};
    *from = (wp_edges){0, comm->peer_count, NULL, in, WP_NONE};
    switch (arguments->pattern) {
    case WP_BROADCAST:
    case WP_SCATTER:
        use_root(comm, arguments->root, to, from);
        break;
    case WP_REDUCE:
    case WP_GATHER:
        to->blocks = &arguments->out;
        use_root(comm, arguments->root, from, to);
        break;
    case WP_SCAN:
        to->first = comm->rank + 1;
        from->end = comm->rank;
        break;
    case WP_REDUCE_SCATTER:
        from->only_block = comm->rank;
        /* Its counts are those of its own group, and say nothing of what the other takes. */
        if (comm->is_inter) {
            static const wp_blocks none;
            to->blocks = from->blocks = &none;
        }
        break;
    case WP_ALLGATHER:
        to->only_block = comm->rank;
        break;
    case WP_NEIGHBOUR_GATHER:
    case WP_NEIGHBOUR_ALLTOALL:
        use_neighbours(comm, to, from);
        break;
    default:
        break;
    }
}

static uint64_t first_bytes(const wp_edges *edges)
{
    return edges->first < edges->end
               ? wp_block_bytes(edges->blocks, wp_edge_block(edges, edges->first))
               : 0;
}

static uint64_t total_bytes(const wp_edges *edges)
{
    if (!wp_blocks_vary(edges->blocks) && !edges->ranks)
        return first_bytes(edges) * (uint64_t)(edges->end - edges->first);
    uint64_t bytes = 0;
    for (int edge = edges->first; edge < edges->end; edge++)
        if (wp_edge_rank(edges, edge) != MPI_PROC_NULL)
            bytes += wp_block_bytes(edges->blocks, edge);
    return bytes;
}

uint64_t wp_edges_bytes(const wp_collective_arguments *arguments, const wp_comm *comm,
                        const wp_edges *to, const wp_edges *from, uint64_t *block_bytes)
{
    const wp_blocks *out = &arguments->out;
    bool gives = to->first < to->end;
    uint64_t bytes;
    switch (arguments->pattern) {
    case WP_BARRIER:
    case WP_LOOSE:
        return *block_bytes = 0;
    case WP_ALLREDUCE:
    case WP_SCAN:
        return *block_bytes = wp_block_bytes(out, 0);
    case WP_SCATTER:
        bytes = gives ? total_bytes(to) : first_bytes(from);
        *block_bytes = gives && !comm->is_inter ? wp_block_bytes(out, comm->rank) : bytes;
        return bytes;
    case WP_GATHER:
        if (gives)
            return *block_bytes = first_bytes(to);
        return *block_bytes =
                   comm->is_inter ? total_bytes(from) : wp_block_bytes(from->blocks, comm->rank);
    case WP_REDUCE_SCATTER:
        *block_bytes = wp_block_bytes(out, comm->rank);
        return total_bytes(&(wp_edges){0, comm->size, NULL, out, WP_NONE});
    case WP_ALLTOALL:
    case WP_NEIGHBOUR_ALLTOALL:
        bytes = total_bytes(to);
        *block_bytes = gives ? bytes / (uint64_t)to->end : 0;
        return bytes;
    default:
        return *block_bytes = first_bytes(gives ? to : from);
    }
}
