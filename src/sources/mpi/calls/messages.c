#include "sources/mpi/calls/messages.h"

wp_message wp_send_begin(wp_call *call, int to, int tag, MPI_Comm handle, bool synchronous)
{
    wp_message sent = {handle, to, tag, synchronous};
    if (!wp_mpi.chains || call->persistent)
        return sent;
    WP_LOCKED;
    wp_comm *comm = wp_comm_find(handle);
    if (!comm || !comm->tracked || tag < 0 || !(sent.chain_peer = wp_comm_peer(comm, to)))
        return sent;
    __builtin_prefetch(sent.chain_peer->traffic);
    sent.reply = wp_message_send_chain(call, comm, sent.chain_peer, tag, synchronous);
    return sent;
}

static void remember_send(wp_call *call, const wp_message *sent, wp_comm *comm, uint64_t bytes)
{
    wp_request *request = wp_request_add(call, WP_REQUEST_SEND, comm);
    if (!request)
        return;
    request->active = !call->persistent;
    request->peer = wp_comm_peer(comm, sent->to);
    request->rank = sent->to;
    request->tag = sent->tag;
    request->bytes = bytes;
    request->synchronous = sent->synchronous;
    request->reply = sent->reply;
}

static void await_reply(wp_call *call, wp_peer *receiver, wp_reply reply)
{
    wp_call_has_waited(call);
    if (!call->follows)
        return;
    wp_deferred posted = wp_reply_expect(receiver, reply);
    wp_call_await(call, &posted);
}

void wp_send_end(wp_call *call, const wp_message *sent, int64_t count, MPI_Datatype type)
{
    if (WP_UNLIKELY(!wp_took_place(call->error))) {
        /* Later messages with this envelope will each get the chain of the one before. */
        if (sent->chain_peer)
            wp_miss_chain();
        return;
    }
    uint64_t bytes = sent->to == MPI_PROC_NULL ? 0 : wp_bytes(count, type);
    wp_call_add_bytes(call, bytes);
    WP_LOCKED;
    wp_comm *comm = wp_comm_get(sent->handle);
    if (!comm)
        return;
    wp_peer *peer = sent->chain_peer ? sent->chain_peer : wp_comm_peer(comm, sent->to);
    if (wp_threads_may_race() && sent->chain_peer)
        wp_check_send_race(call, peer, wp_send_channel(comm, sent->tag));
    if (peer && call->counts && !call->persistent)
        wp_peer_count_message(peer, bytes);
    if (wp_mpi.events) {
        wp_event_name_comm(&call->event, comm);
        call->event.to = wp_event_peer_of(peer, sent->to, sent->tag, bytes);
    }
    if (WP_LIKELY(!call->persistent && !(sent->synchronous && sent->chain_peer)) ||
        sent->to == MPI_PROC_NULL)
        return;
    if (call->request)
        remember_send(call, sent, comm, bytes);
    else
        await_reply(call, sent->chain_peer, sent->reply);
}

static void await_message(wp_call *call, const wp_comm *comm, wp_peer *peer,
                          const MPI_Status *status, bool takes)
{
    if (WP_UNLIKELY(!comm->tracked || !peer)) {
        if (status->MPI_SOURCE != MPI_PROC_NULL)
            wp_call_unmodelled(call);
        return;
    }
    wp_envelope envelope = {comm->id, status->MPI_SOURCE, status->MPI_TAG};
    wp_call_has_waited(call);
    wp_matcher_make_way(&wp_receive_matcher, envelope, peer);
    wp_channel channel = wp_message_channel(envelope);
    wp_deferred posted, sent;
    if (wp_path_is_followed())
        posted = wp_call_chain(call);
    if (!(takes ? wp_chain_expect(peer, channel, &posted, &sent)
                : wp_chain_peek(peer, channel, &sent)))
        return;
    if (wp_threads_may_race() && takes)
        wp_check_receive_race(wp_posting_of(call), true, channel, &sent);
    wp_call_await(call, &sent);
}

static void meet_message(wp_call *call, const MPI_Status *status, MPI_Comm handle, bool takes)
{
    WP_LOCKED;
    wp_comm *comm = wp_comm_get(handle);
    if (!comm)
        return;
    wp_peer *peer = wp_comm_peer(comm, status->MPI_SOURCE);
    if (wp_mpi.chains)
        await_message(call, comm, peer, status, takes);
    if (wp_mpi.events) {
        wp_event_name_comm(&call->event, comm);
        call->event.from =
            wp_event_peer_of(peer, status->MPI_SOURCE, status->MPI_TAG, wp_status_bytes(status));
    }
}

void wp_received(wp_call *call, const MPI_Status *status, MPI_Comm handle)
{
    wp_call_arrived(call, status);
    if ((wp_mpi.chains || wp_mpi.events) && wp_took_place(call->error))
        meet_message(call, status, handle, true);
}

void wp_probed(wp_call *call, const int *found, const MPI_Status *status, MPI_Comm handle,
               bool takes)
{
    if (call->error != MPI_SUCCESS)
        return;
    if ((wp_mpi.chains || wp_mpi.events) && (!found || *found))
        meet_message(call, status, handle, takes);
    else if (wp_mpi.events)
        wp_call_names_comm(call, handle);
}

void wp_receive_activate(wp_call *call, wp_request *request)
{
    request->active = true;
    request->number = wp_next_receive_number();
    wp_counted_call *counted = wp_call_expect(call);
    /* A persistent one may have ended in an error. */
    wp_request_count_bytes(request, 0);
    request->counted = counted;
    wp_receive *receive = &request->receive;
    receive->envelope =
        (wp_envelope){request->comm->id, request->rank == MPI_ANY_SOURCE ? WP_ANY : request->rank,
                      request->tag == MPI_ANY_TAG ? WP_ANY : request->tag};
    receive->uncertain = request->rank == MPI_ANY_SOURCE || request->tag == MPI_ANY_TAG;
    receive->state = WP_RECEIVE_IDLE;
    if (!wp_mpi.chains)
        return;
    if (WP_UNLIKELY(!request->comm->tracked)) {
        wp_call_unmodelled(call);
        return;
    }
    /* A persistent request comes here before the real call. */
    if (WP_UNLIKELY(wp_mpi.threaded))
        request->posting = request->persistent ? (wp_posting){call->begin_clock_ns, INT64_MAX}
                                               : wp_posting_of(call);
    if (wp_path_is_followed()) {
        wp_deferred posted = wp_call_chain(call);
        wp_request_keep_chain(request, &posted);
    }
    wp_matcher_post(&wp_receive_matcher, receive);
}

/* Needs the lock. A collective read has its request already. */
static void expect_bytes(wp_call *call, uint64_t bytes)
{
    if (!bytes || !wp_counts_arrivals(call))
        return;
    wp_request *request = wp_request_find(*call->request);
    if (!request || request->kind != WP_REQUEST_COLLECTIVE || request->counted)
        request = wp_request_add_arrival(*call->request, bytes);
    if (!request)
        return;
    request->bytes = bytes;
    request->number = wp_next_receive_number();
    request->counted = wp_call_expect(call);
    call->event.receive = wp_mpi.arrivals ? request->number : 0;
}

void wp_arrival_posted(wp_call *call, int64_t count, MPI_Datatype type)
{
    if (call->error != MPI_SUCCESS)
        return;
    uint64_t bytes = wp_bytes(count, type);
    wp_call_names_buffer(call, bytes);
    WP_LOCKED;
    expect_bytes(call, bytes);
}

void wp_receive_posted(wp_call *call, int64_t count, MPI_Datatype type, int from, int tag,
                       MPI_Comm handle)
{
    if (call->error != MPI_SUCCESS)
        return;
    uint64_t bytes = from == MPI_PROC_NULL ? 0 : wp_bytes(count, type);
    wp_call_names_buffer(call, bytes);
    bool remembers =
        from != MPI_PROC_NULL && (wp_mpi.chains || wp_mpi.arrivals || call->persistent);
    WP_LOCKED;
    if (!remembers)
        expect_bytes(call, bytes);
    if (!remembers && !wp_mpi.events)
        return;
    wp_comm *comm = wp_comm_get(handle);
    if (!comm)
        return;
    if (wp_mpi.events) {
        wp_event_name_comm(&call->event, comm);
        call->event.from = wp_event_peer_of(wp_comm_peer(comm, from), from, tag, bytes);
    }
    wp_request *request = remembers ? wp_request_add(call, WP_REQUEST_RECEIVE, comm) : NULL;
    if (!request)
        return;
    request->rank = from;
    request->tag = tag;
    request->bytes = bytes;
    request->receive.state = WP_RECEIVE_IDLE;
    if (!call->persistent) {
        wp_receive_activate(call, request);
        call->event.receive = wp_mpi.arrivals ? request->number : 0;
    }
}

void wp_exchange_posted(wp_call *call, int64_t count, MPI_Datatype type, int to, int from, int tag,
                        MPI_Comm handle)
{
    wp_receive_posted(call, count, type, from, tag, handle);
    /* MPICH runs the two halves as a collective, which has no status to give. */
    if (call->error != MPI_SUCCESS || to == MPI_PROC_NULL || from == MPI_PROC_NULL ||
        !wp_is_like_mpich())
        return;
    WP_LOCKED;
    wp_request *request = wp_request_find(*call->request);
    if (request)
        request->lacks_status = true;
}
