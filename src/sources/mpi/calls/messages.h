/* Sends, receives and probes. */
#pragma once

#include "sources/mpi/calls/requests.h"

/* A send, between its two halves. */
typedef struct {
    MPI_Comm handle;
    int to, tag;
    bool synchronous;
    wp_peer *chain_peer;
    wp_reply reply;
} wp_message;

WP_INLINE wp_channel wp_send_channel(const wp_comm *comm, int tag)
{
    return wp_message_channel((wp_envelope){comm->id, comm->rank, tag});
}

/* Needs the lock. */
WP_INLINE wp_reply wp_message_send_chain(const wp_call *call, const wp_comm *comm, wp_peer *peer,
                                         int tag, bool synchronous)
{
    wp_reply reply = synchronous ? wp_reply_ask() : (wp_reply){0};
    wp_call_send_chain(call, peer, wp_send_channel(comm, tag), reply.number);
    return reply;
}

wp_message wp_send_begin(wp_call *call, int to, int tag, MPI_Comm handle, bool synchronous);
void wp_send_end(wp_call *call, const wp_message *sent, int64_t count, MPI_Datatype type);

void wp_received(wp_call *call, const MPI_Status *status, MPI_Comm handle);

/* `found` is NULL for a probe that waits. A matched probe takes the message. */
void wp_probed(wp_call *call, const int *found, const MPI_Status *status, MPI_Comm handle,
               bool takes);

void wp_receive_posted(wp_call *call, int64_t count, MPI_Datatype type, int from, int tag,
                       MPI_Comm handle);

/* The receive of MPI_Isendrecv. */
void wp_exchange_posted(wp_call *call, int64_t count, MPI_Datatype type, int to, int from, int tag,
                        MPI_Comm handle);

/* A non-blocking read, or the receive of a message that a probe has taken. */
void wp_arrival_posted(wp_call *call, int64_t count, MPI_Datatype type);

/* Needs the lock. */
void wp_receive_activate(wp_call *call, wp_request *request);
