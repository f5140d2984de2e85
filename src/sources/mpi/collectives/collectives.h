/*
 * Chains through collectives. On a few ranks, and where the blocks differ, each rank sends its
 * chain to those that it gives data to. Otherwise they go along a tree (relays.h). All members
 * choose alike, by what the standard makes the same on all: the communicator, the call and its
 * bytes.
 */
#pragma once

#include "sources/mpi/calls/requests.h"
#include "sources/mpi/collectives/edges.h"

typedef struct {
    const wp_collective_arguments *arguments;
    wp_comm *comm;
    enum { WP_NOT_BEGUN, WP_BY_NOTHING, WP_BY_MESSAGE, WP_BY_TREE } method;
    wp_channel channel;
    wp_edges to, from;
    wp_deferred relayed; /* by the tree */
} wp_collective;

/* Takes the members of wp_collective_arguments, as far as the call has them. */
#define WP_COLLECTIVE(...)                                                                         \
    const wp_collective_arguments arguments = {__VA_ARGS__};                                       \
    wp_collective collective;                                                                      \
    wp_collective_begin(call, &collective, &arguments)

void wp_collective_begin(wp_call *call, wp_collective *collective,
                         const wp_collective_arguments *arguments);
void wp_collective_end(wp_call *call, wp_collective *collective);

/* Begins a WP_LOOSE among the members of a window or a file, which may be NULL. */
void wp_loose_begin(wp_call *call, wp_collective *collective, wp_comm *members);
/* The same for a call at which nobody waits. wp_collective_end follows either. */
void wp_loose_skip(wp_collective *collective, wp_comm *members);

/*
 * Begins the collective of a call that makes a window or a file. Its `comm` is a copy of the
 * members, which may outlive the communicator.
 */
#define WP_MEMBERS_COLLECTIVE(handle)                                                              \
    wp_collective collective;                                                                      \
    wp_loose_begin(call, &collective, wp_comm_copy(handle))

/* After a call at which the members of a new communicator have all waited for each other. */
void wp_founders_join(wp_call *call, MPI_Comm made);

/* Needs the lock. */
void wp_collective_restart(wp_call *call, wp_request *request);
