/*
 * What wattpath remembers of the program's requests. A plain send needs nothing, and so the handles
 * that stand for several finished operations at once never get here; a trace follows those in
 * operations.h. Functions that take no call and no handle need the lock.
 */
#pragma once

#include "sources/mpi/calls/arrivals.h"
#include "sources/mpi/calls/comms.h"
#include "sources/mpi/calls/races.h"
#include "sources/mpi/path/following.h"

typedef enum {
    WP_REQUEST_RECEIVE,
    WP_REQUEST_SEND, /* a synchronous or a persistent one */
    WP_REQUEST_COLLECTIVE,
    WP_REQUEST_PARTITIONED_SEND,
    WP_REQUEST_PARTITIONED_RECEIVE,
    WP_REQUEST_ARRIVAL /* a receive or a read of which only the bytes matter; it has no `comm` */
} wp_request_kind;

typedef struct wp_request {
    MPI_Request handle;
    wp_request_kind kind;
    bool persistent;
    bool active;
    /* A thread has passed it to a wait or a test, so MPI may reuse its handle at any time. */
    bool claimed;
    bool cancelling;
    bool awaited; /* `chain` is no longer to be expected for its present operation */
    bool has_chain;
    bool lacks_status; /* the MPI leaves an earlier request's in it */
    wp_comm *comm;
    wp_peer *peer;
    int rank, tag;            /* as the program gave them */
    uint64_t bytes;           /* of each start; of a receive or a read, the most that can arrive */
    uint64_t number;          /* of a receive or a read */
    wp_counted_call *counted; /* the call that gets the bytes that arrive, if any */
    union {
        struct {
            wp_receive receive;
            wp_posting posting; /* if wp_mpi.threaded */
        };
        struct {
            bool synchronous;
            wp_reply reply;
        };
        struct {
            struct wp_route *route; /* of a persistent one */
            bool is_lenient, hears, is_idup;
        };
        struct {
            int64_t partitions, ready;
            wp_channel channel;
        };
        struct wp_request *next_free;
    };
    wp_deferred chain; /* what it waits for; before that, its posting or its ready partitions */
} wp_request;

extern wp_map wp_requests;
extern wp_matcher wp_receive_matcher;

void wp_requests_start_table(void);
void wp_requests_finish(void);

/* For the handle that a successful call has made. It holds `comm`. NULL for want of memory. */
wp_request *wp_request_add(const wp_call *call, wp_request_kind kind, wp_comm *comm);

/* An active one, for a receive or a read of at most these bytes. */
wp_request *wp_request_add_arrival(MPI_Request handle, uint64_t bytes);

/* NULL also if it is claimed: the handle may then stand for a newer request. */
WP_INLINE wp_request *wp_request_find(MPI_Request handle)
{
    wp_request *request = wp_map_get(&wp_requests, WP_HANDLE_KEY(handle));
    return request && !request->claimed ? request : NULL;
}

/* The handle is no longer its. If it is active, nobody will see it complete. */
void wp_request_remove(wp_request *request);

/* Tells the sources of a receive that is over without an arrival, if any wants to know. */
void wp_receive_ends_empty(const wp_request *request, wp_request_step step);

/* The present operation has brought these bytes, and no more will be seen to come. */
WP_INLINE void wp_request_count_bytes(wp_request *request, uint64_t bytes)
{
    wp_counted_call_settle(request->counted, bytes);
    request->counted = NULL;
}

WP_INLINE void wp_request_drop_chain(wp_request *request)
{
    if (request->has_chain && request->chain.step)
        wp_step_hold(0, request->chain.step);
    request->has_chain = false;
}

WP_INLINE void wp_request_keep_chain(wp_request *request, const wp_deferred *chain)
{
    if (chain->step)
        wp_step_hold(chain->step, 0);
    wp_request_drop_chain(request);
    request->chain = *chain;
    request->has_chain = true;
}

/* As wp_chain_expect. The request's chain is taken for its posting, and replaced. */
WP_INLINE void wp_request_expect(wp_request *request, wp_peer *sender, wp_channel channel)
{
    wp_deferred sent;
    if (wp_chain_expect(sender, channel, request->has_chain ? &request->chain : NULL, &sent))
        wp_request_keep_chain(request, &sent);
    else
        wp_request_drop_chain(request);
}

void wp_request_cancel(wp_call *call, const MPI_Request *handle);
void wp_request_free(const MPI_Request *handle);
