/* What a source may learn of the MPI calls. While none needs events, a call pays one branch. */
#pragma once

#include "ledger/calls.h"

#include <stdbool.h>

enum { WP_NONE = -1 };

/* One end of a point-to-point or one-sided call. Ranks and tag are WP_NONE where there is none. */
typedef struct {
    int32_t rank;       /* in the call's communicator or window */
    int32_t world_rank; /* WP_NONE also for a process outside MPI_COMM_WORLD */
    int32_t tag;
    uint64_t bytes;
} wp_event_peer;

/* An MPI call that has returned. Its times are wp_clock_now_ns, so they never stand still. */
typedef struct {
    wp_call_id call;
    int error; /* what it returned; 0 is success */
    int64_t begin_ns, end_ns;
    int64_t barrier_ns; /* spent in the barrier that a source asked for, before begin_ns */
    int64_t polled_ns;  /* spent waiting since the poll before this one, up to begin_ns */
    const void *caller; /* the return address in the program, in C or in Fortran */
    /* All that this rank contributes or, if nothing, has received by now. Arrivals add to it. */
    uint64_t bytes;
    /*
     * The size of one message, mostly the same as `bytes`. It is the rank's own block of a scatter
     * and the mean block of an all-to-all. A persistent request has it when made, not when started.
     */
    uint64_t block_bytes;
    /* A blocking receive or probe has the source that matched; MPI_Irecv has the one posted. */
    wp_event_peer to, from;
    int32_t root;            /* of a collective, in its communicator; or WP_NONE */
    int32_t root_world_rank; /* if there is a root, and world_roots are wanted */
    int32_t comm_size;       /* 0 if the call names no communicator */
    uint64_t comm;           /* the same on all its ranks; 1 is MPI_COMM_WORLD, and 0 unknown */
    int64_t file_offset;     /* of I/O at an explicit offset, as given; or WP_NONE */
    uint64_t receive; /* numbers a receive that it has posted, if arrivals are wanted; or 0 */
    uint64_t request; /* numbers a send or a collective that it has begun, if requests are wanted */
} wp_event;

/* A message that a non-blocking or persistent receive has taken, or the bytes of such a read. */
typedef struct {
    uint64_t receive; /* rises in the order of posting, from 1 */
    uint64_t comm;
    wp_event_peer from;
} wp_arrival;

typedef enum {
    WP_SEND_STARTED, /* these three by MPI_Start */
    WP_RECEIVE_STARTED,
    WP_COLLECTIVE_STARTED,
    WP_REQUEST_COMPLETED, /* a send or a collective; also a send that the program has freed */
    WP_REQUEST_CANCELLED,
    WP_REQUEST_LOST /* it is over, and nothing tells which message it has moved, if any */
} wp_request_step;

/* A step of a request, other than the non-blocking call that begins it and an arrival. */
typedef struct {
    wp_request_step step;
    wp_call_id maker; /* the call that has made a collective's request; otherwise WP_CALL_COUNT */
    uint64_t request, receive; /* one of them numbers it; neither does for a partitioned send */
    uint64_t comm;
    wp_event_peer peer; /* of a send or a receive that is started; of a collective, the bytes */
    int32_t root;
} wp_request_event;

/* The members of a communicator, as ranks of MPI_COMM_WORLD or WP_NONE. */
typedef struct {
    uint64_t comm;
    int32_t rank;              /* of this process */
    int32_t size, remote_size; /* the second is 0 but for an inter-communicator */
    const int32_t *members;    /* its own group, and then the remote one */
} wp_membership;

typedef void wp_counter_of_calls(wp_call_id call, uint64_t bytes, int64_t time_ns);

/* What a source needs from the MPI calls. */
typedef struct {
    bool events;
    /* Instead of `events`, for one source: it gets each call either here or as an event. */
    wp_counter_of_calls *count;
    bool arrivals;     /* with events: calls of `arrived` and `communicator` too */
    bool requests;     /* with arrivals: calls of `request` too */
    bool world_roots;  /* with events: their root_world_rank too */
    bool fatal_errors; /* calls of `fatal_error`; the program can see the handler that it takes */
    bool barrier_before[WP_CALL_COUNT]; /* blocking collectives only; alike on all ranks */
} wp_needs;
