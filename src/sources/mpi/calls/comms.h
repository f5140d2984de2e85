/*
 * What wattpath knows of the program's communicators. Each has a number that all its members work
 * out alike, without talking. Functions that take no call need the lock.
 */
#pragma once

#include "sources/mpi/calls/call.h"
#include "sources/mpi/peers/peers.h"

typedef struct {
    MPI_Comm handle; /* not valid once the program frees it */
    uint64_t id;
    /* All members have seen it made, and are ranks of this job. Only then do chains cross it. */
    bool tracked;
    bool described;
    int references;

    /* The rest is filled in at its first use, because MPI_Comm_idup gives its handle early. */
    bool is_inter;
    int rank, size;
    int peer_count;  /* the size of the group that its ranks name: the remote one, if any */
    MPI_Group group; /* that group */
    MPI_Group own_group;
    wp_map peers;                   /* by rank */
    wp_map world_ranks;             /* by rank; see stands.c */
    uint64_t children, collectives; /* so far */
    struct wp_neighbours *neighbours;
    struct wp_tree *tree;
} wp_comm;

extern wp_comm *wp_world_comm;

void wp_comms_start(void);
/* MPI_COMM_WORLD and MPI_COMM_SELF, which a program with sessions has only after MPI_Init. */
void wp_comms_add_predefined(void);
void wp_comms_finish(void);

wp_comm *wp_comm_look_up(MPI_Comm handle);

/* NULL if it is unknown, which an invalid handle is. */
WP_INLINE wp_comm *wp_comm_find(MPI_Comm handle)
{
    return WP_LIKELY(handle == MPI_COMM_WORLD) ? wp_world_comm : wp_comm_look_up(handle);
}

wp_comm *wp_comm_adopt(MPI_Comm handle);

/* For a handle that a call has just accepted. NULL only for want of memory. */
WP_INLINE wp_comm *wp_comm_get(MPI_Comm handle)
{
    wp_comm *comm = wp_comm_find(handle);
    return WP_LIKELY(comm) ? comm : wp_comm_adopt(handle);
}

/*
 * In a call that all members make. A copy in no table, for a window or a file; NULL if the
 * communicator is unknown or has two groups. This and the next take the lock themselves.
 */
wp_comm *wp_comm_copy(MPI_Comm handle);
/* It may be NULL. */
void wp_comm_release_copy(wp_comm *copy);

void wp_comm_destroy(wp_comm *comm);

WP_INLINE wp_comm *wp_comm_hold(wp_comm *comm)
{
    comm->references++;
    return comm;
}

WP_INLINE void wp_comm_release(wp_comm *comm)
{
    if (comm && WP_UNLIKELY(--comm->references == 0))
        wp_comm_destroy(comm);
}

/* WP_NONE for a process outside the job. */
int wp_world_rank_in(MPI_Group group, int rank);

wp_peer *wp_comm_meet(wp_comm *comm, int rank);

/* NULL for MPI_PROC_NULL, a wildcard, an invalid rank, and a process outside the job. */
WP_INLINE wp_peer *wp_comm_peer(wp_comm *comm, int rank)
{
    wp_peer *peer = wp_map_get(&comm->peers, (uint64_t)rank);
    return WP_LIKELY(peer) ? peer : wp_comm_meet(comm, rank);
}

/* As the sources know it. */
WP_INLINE uint64_t wp_comm_name(const wp_comm *comm)
{
    return comm->tracked ? comm->id : 0;
}

WP_INLINE void wp_event_name_comm(wp_event *event, const wp_comm *comm)
{
    event->comm = wp_comm_name(comm);
    event->comm_size = comm->size;
}

WP_INLINE wp_event_peer wp_event_peer_of(const wp_peer *peer, int rank, int tag, uint64_t bytes)
{
    return (wp_event_peer){rank >= 0 ? rank : WP_NONE, peer ? peer->world_rank : WP_NONE,
                           tag >= 0 ? tag : WP_NONE, bytes};
}

void wp_call_names_comm(wp_call *call, MPI_Comm handle);

/* After a call that all members of `parent` have made. */
void wp_comm_derived(wp_call *call, MPI_Comm parent, const MPI_Comm *made);
/*
 * After a call that only the members of the new communicator have made. Calls with the same members
 * may overlap only if their tags differ. Returns whether there is one.
 */
bool wp_comm_founded(wp_call *call, uint64_t tag, const MPI_Comm *made);
/* After a call that has connected to processes outside the job. */
void wp_comm_joined(wp_call *call, const MPI_Comm *made);

wp_comm *wp_comm_free_begin(const MPI_Comm *handle);
void wp_comm_free_end(wp_call *call, wp_comm *doomed);
