/*
 * What wattpath remembers of the program's requests. A plain send needs nothing, and so the handles
 * that stand for several finished operations at once never get here. Functions that take no call
 * and no handle need the lock.
 */
#pragma once

#include "adapters/mpi/comms.h"
#include "adapters/mpi/twins.h"
#include "runtime/matcher.h"

typedef enum {
    WP_REQUEST_RECEIVE,
    WP_REQUEST_SEND, /* a synchronous or a persistent one */
    WP_REQUEST_COLLECTIVE,
    WP_REQUEST_PARTITIONED_SEND,
    WP_REQUEST_PARTITIONED_RECEIVE
} wp_request_kind;

/* The ranks whose chains a collective needs, and those that need this rank's. */
typedef struct {
    int source_count, target_count;
    wp_peer *peers[]; /* in that order */
} wp_route;

typedef struct wp_request {
    MPI_Request handle;
    wp_request_kind kind;
    bool persistent;
    bool active;
    /* A thread has passed it to a wait or a test, so MPI may reuse its handle at any time. */
    bool claimed;
    bool cancelling;
    bool awaited; /* the chain for its present operation is in `chain` */
    wp_comm *comm;
    wp_peer *peer;
    int rank, tag;  /* as the program gave them */
    uint64_t bytes; /* of each start */
    uint64_t key;   /* of the mail that it sends or needs */
    wp_chain chain; /* while it is not awaited: of its posting, or of the ready partitions */
    union {
        struct {
            wp_receive receive;
            uint64_t number;
        };
        struct {
            bool synchronous;
            uint64_t reply_key;
        };
        struct {
            wp_route *route;
            wp_twin *twin;
            bool is_lenient, hears;
        };
        struct {
            int64_t partitions, ready;
        };
        struct wp_request *next_free;
    };
} wp_request;

extern wp_map wp_requests;

void wp_requests_start_table(void);
void wp_requests_finish(void);

/* For the handle that a successful call has made. It holds `comm`. NULL for want of memory. */
wp_request *wp_request_add(const wp_call *call, wp_request_kind kind, wp_comm *comm);

/* NULL also if it is claimed: the handle may then stand for a newer request. */
WP_INLINE wp_request *wp_request_find(MPI_Request handle)
{
    wp_request *request = wp_map_get(&wp_requests, WP_HANDLE_KEY(handle));
    return request && !request->claimed ? request : NULL;
}

/* The handle is no longer its. If it is active, nobody will see it complete. */
void wp_request_remove(wp_request *request);

/* Of a receive that has taken a message unknown to the program; NULL for any other request. */
wp_peer *wp_request_sender(wp_request *request);

void wp_request_cancel(wp_call *call, const MPI_Request *handle);
void wp_request_free(const MPI_Request *handle);
