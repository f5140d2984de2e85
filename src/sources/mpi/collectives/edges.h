/* Who gives data to whom in a collective, as one rank sees it. */
#pragma once

#include "sources/mpi/calls/comms.h"

typedef enum {
    WP_BARRIER,
    /* All ranks make the call, and it may or may not hold them back. */
    WP_LOOSE,
    WP_BROADCAST,
    WP_SCATTER,
    WP_REDUCE,
    WP_GATHER,
    WP_ALLREDUCE,
    WP_SCAN,
    WP_REDUCE_SCATTER,
    WP_ALLGATHER,
    WP_ALLTOALL,
    WP_NEIGHBOUR_GATHER,
    WP_NEIGHBOUR_ALLTOALL
} wp_pattern;

/* The blocks of one buffer, one for each rank. The call may ignore them, so they may be garbage. */
typedef struct {
    enum { WP_NO_BLOCKS, WP_SAME_COUNT, WP_INT_COUNTS, WP_LARGE_COUNTS } form;
    int64_t count;
    const void *counts;
    MPI_Datatype type;
    const MPI_Datatype *types; /* NULL if all have `type` */
} wp_blocks;

#define WP_COUNTS_FORM(counts) (sizeof *(counts) == sizeof(int) ? WP_INT_COUNTS : WP_LARGE_COUNTS)
/* clang-format off */
#define WP_SAME(count, type) {WP_SAME_COUNT, count, NULL, type, NULL}
#define WP_EACH(counts, type) {WP_COUNTS_FORM(counts), 0, counts, type, NULL}
#define WP_TYPED(counts, types) {WP_COUNTS_FORM(counts), 0, counts, MPI_DATATYPE_NULL, types}
/* clang-format on */

/* A collective's arguments. With no `in`, both buffers have the blocks of `out`. */
typedef struct {
    wp_pattern pattern;
    MPI_Comm handle;
    int root;
    wp_blocks out, in;
    const void *send_buffer;
} wp_collective_arguments;

/* The ranks that this one gives to, or those that it takes from. Edge i has block i. */
typedef struct {
    int first, end;
    const int *ranks; /* of each edge; NULL if edge i goes to rank i */
    const wp_blocks *blocks;
    int only_block; /* the block of every edge, if it is not WP_NONE */
} wp_edges;

/* Needs the lock. It reads no argument that the call ignores. */
void wp_edges_of(const wp_collective_arguments *arguments, wp_comm *comm, wp_edges *to,
                 wp_edges *from);

WP_INLINE bool wp_blocks_vary(const wp_blocks *blocks)
{
    return blocks->form > WP_SAME_COUNT;
}

/* 1 if there are no blocks, because the edges of a barrier count though they carry nothing. */
WP_INLINE int64_t wp_block_count(const wp_blocks *blocks, int index)
{
    if (!wp_blocks_vary(blocks))
        return blocks->form == WP_SAME_COUNT ? blocks->count : 1;
    if (!blocks->counts)
        return 0;
    return blocks->form == WP_INT_COUNTS ? ((const int *)blocks->counts)[index]
                                         : ((const MPI_Count *)blocks->counts)[index];
}

WP_INLINE int wp_edge_rank(const wp_edges *edges, int edge)
{
    return edges->ranks ? edges->ranks[edge] : edge;
}

WP_INLINE int wp_edge_block(const wp_edges *edges, int edge)
{
    return edges->only_block == WP_NONE ? edge : edges->only_block;
}

/* The rest is only for a call that has succeeded. */
WP_INLINE uint64_t wp_block_bytes(const wp_blocks *blocks, int index)
{
    if (blocks->form == WP_NO_BLOCKS)
        return 0;
    return wp_bytes(wp_block_count(blocks, index),
                    blocks->types ? blocks->types[index] : blocks->type);
}

/* What the ledger counts, and the size of one message as wp_event describes it. */
uint64_t wp_edges_bytes(const wp_collective_arguments *arguments, const wp_comm *comm,
                        const wp_edges *to, const wp_edges *from, uint64_t *block_bytes);
