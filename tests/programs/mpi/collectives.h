/* Every collective call behind one function, with one int for each partner. */
#pragma once

#include "common.h"

enum { MOST_RANKS = 32 };

/* Who needs whose data. */
typedef enum { ALL_TO_ALL, FROM_ROOT, TO_ROOT, UPWARDS, FROM_NEIGHBOURS } data_flow;

#define COLLECTIVES(X)                                                                             \
    X(Barrier, Ibarrier, ALL_TO_ALL, comm)                                                         \
    X(Bcast, Ibcast, FROM_ROOT, root == own || root == MPI_ROOT ? out : in, ONE, root, comm)       \
    X(Scatter, Iscatter, FROM_ROOT, out, ONE, in, ONE, root, comm)                                 \
    X(Scatterv, Iscatterv, FROM_ROOT, out, EACH, in, ONE, root, comm)                              \
    X(Reduce, Ireduce, TO_ROOT, out, in, ONE, MPI_SUM, root, comm)                                 \
    X(Gather, Igather, TO_ROOT, out, ONE, in, ONE, root, comm)                                     \
    X(Gatherv, Igatherv, TO_ROOT, out, ONE, in, EACH, root, comm)                                  \
    X(Allreduce, Iallreduce, ALL_TO_ALL, out, in, ONE, MPI_SUM, comm)                              \
    X(Allgather, Iallgather, ALL_TO_ALL, out, ONE, in, ONE, comm)                                  \
    X(Allgatherv, Iallgatherv, ALL_TO_ALL, out, ONE, in, EACH, comm)                               \
    X(Alltoall, Ialltoall, ALL_TO_ALL, out, ONE, in, ONE, comm)                                    \
    X(Alltoallv, Ialltoallv, ALL_TO_ALL, out, EACH, in, EACH, comm)                                \
    X(Alltoallw, Ialltoallw, ALL_TO_ALL, out, TYPED(bytes), in, TYPED(bytes), comm)                \
    X(Reduce_scatter, Ireduce_scatter, ALL_TO_ALL, out, in, layout.ones, MPI_INT, MPI_SUM, comm)   \
    X(Reduce_scatter_block, Ireduce_scatter_block, ALL_TO_ALL, out, in, ONE, MPI_SUM, comm)        \
    X(Scan, Iscan, UPWARDS, out, in, ONE, MPI_SUM, comm)                                           \
    X(Exscan, Iexscan, UPWARDS, out, in, ONE, MPI_SUM, comm)                                       \
    X(Neighbor_allgather, Ineighbor_allgather, FROM_NEIGHBOURS, out, ONE, in, ONE, comm)           \
    X(Neighbor_allgatherv, Ineighbor_allgatherv, FROM_NEIGHBOURS, out, ONE, in, EACH, comm)        \
    X(Neighbor_alltoall, Ineighbor_alltoall, FROM_NEIGHBOURS, out, ONE, in, ONE, comm)             \
    X(Neighbor_alltoallv, Ineighbor_alltoallv, FROM_NEIGHBOURS, out, EACH, in, EACH, comm)         \
    X(Neighbor_alltoallw, Ineighbor_alltoallw, FROM_NEIGHBOURS, out, TYPED(addresses), in,         \
      TYPED(addresses), comm)

#define AS_ENUM(name, ...) name,
typedef enum { COLLECTIVES(AS_ENUM) COLLECTIVE_COUNT } collective;

#define AS_ROW(name, immediate, flow, ...) {#name, flow},
static const struct {
    const char *name;
    data_flow flow;
} collectives[] = {COLLECTIVES(AS_ROW)};

typedef enum { BLOCKING, IMMEDIATE, PERSISTENT } collective_form;
enum { COLLECTIVE_FORMS = 3 };

static struct {
    int ones[MOST_RANKS], places[MOST_RANKS], bytes[MOST_RANKS];
    MPI_Aint addresses[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
} layout;

__attribute__((constructor)) static void lay_out(void)
{
    for (int i = 0; i < MOST_RANKS; i++) {
        layout.ones[i] = 1;
        layout.places[i] = i;
        layout.addresses[i] = layout.bytes[i] = i * (int)sizeof(int);
        layout.types[i] = MPI_INT;
    }
}

#define ONE 1, MPI_INT
#define EACH layout.ones, layout.places, MPI_INT
#define TYPED(places) layout.ones, layout.places, layout.types

#if HAS_MPI_4_CALLS
#define MAKE_PERSISTENT(name, ...) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request)
#else
#include <mpi-ext.h>
#define MAKE_PERSISTENT(name, ...) MPIX_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request)
#endif

#define AS_CASE(name, immediate, flow, ...)                                                        \
    case name:                                                                                     \
        if (form == BLOCKING)                                                                      \
            MPI_##name(__VA_ARGS__);                                                               \
        else if (form == IMMEDIATE)                                                                \
            MPI_##immediate(__VA_ARGS__, &request);                                                \
        else                                                                                       \
            MAKE_PERSISTENT(name, __VA_ARGS__);                                                    \
        break;

/* The request is null for a blocking call, and not yet started for a persistent one. */
// NOLINTNEXTLINE(readability-function-size)
static inline MPI_Request call_collective(collective kind, collective_form form, int *out, int *in,
                                          int root, MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int own = MPI_UNDEFINED, inter;
    MPI_Comm_test_inter(comm, &inter);
    if (!inter)
        MPI_Comm_rank(comm, &own);
    switch (kind) {
        COLLECTIVES(AS_CASE)
    default:
        abort();
    }
    return request;
}
