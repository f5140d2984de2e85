#include "sources/mpi/persistent.h"

#include "sources/mpi/calls/messages.h"
#include "sources/mpi/collectives/collectives.h"

/* Keeps their chains apart from those of plain messages, which they never match. */
enum { PARTITIONED = 1 };

static void count_send(const wp_call *call, const wp_request *request)
{
    if (request->peer && call->counts)
        wp_peer_count_message(request->peer, request->bytes);
    if (wp_mpi.events) {
        wp_event_peer to =
            wp_event_peer_of(request->peer, request->rank, request->tag, request->bytes);
        WP_TELL_SOURCES(persistent_send, &to, wp_comm_name(request->comm));
    }
}

static bool has_chains(const wp_request *request)
{
    return wp_mpi.chains && request->comm->tracked && request->peer;
}

static void add_own_chain(const wp_call *call, wp_request *request)
{
    wp_deferred chain = wp_call_chain(call);
    if (request->has_chain)
        wp_deferred_merge(&chain, &request->chain);
    wp_request_keep_chain(request, &chain);
}

static void tell_start(const wp_request *request)
{
    wp_request_event event = wp_request_event_of(WP_SEND_STARTED, wp_comm_name(request->comm));
    switch (request->kind) {
    case WP_REQUEST_RECEIVE:
        event.step = WP_RECEIVE_STARTED;
        event.receive = request->number;
        event.peer = wp_event_peer_of(wp_comm_peer(request->comm, request->rank), request->rank,
                                      request->tag, request->bytes);
        break;
    case WP_REQUEST_SEND:
    case WP_REQUEST_PARTITIONED_SEND:
        event.peer = wp_event_peer_of(request->peer, request->rank, request->tag, request->bytes);
        break;
    case WP_REQUEST_COLLECTIVE:
        event.step = WP_COLLECTIVE_STARTED;
        event.peer.bytes = request->bytes;
        break;
    default:
        return;
    }
    if (request->kind == WP_REQUEST_SEND || request->kind == WP_REQUEST_COLLECTIVE)
        wp_operation_restart(request->handle, &event);
    WP_TELL_SOURCES(request, &event);
}

static void start(wp_call *call, MPI_Request handle)
{
    WP_LOCKED;
    wp_request *request = wp_request_find(handle);
    if (!request || !request->persistent)
        return;
    /* It may have ended in an error, which leaves no sign on the handle. */
    if (request->kind == WP_REQUEST_RECEIVE && request->active) {
        if (!request->awaited)
            wp_receive_ends_empty(request, WP_REQUEST_LOST);
        wp_matcher_withdraw(&wp_receive_matcher, &request->receive);
        wp_miss_chain();
    }
    request->active = true;
    request->awaited = false;
    wp_request_drop_chain(request);
    call->bytes += request->kind == WP_REQUEST_RECEIVE ? 0 : request->bytes;
    switch (request->kind) {
    case WP_REQUEST_RECEIVE:
        wp_receive_activate(call, request);
        break;
    case WP_REQUEST_SEND:
        count_send(call, request);
        if (has_chains(request))
            request->reply = wp_message_send_chain(call, request->comm, request->peer, request->tag,
                                                   request->synchronous);
        break;
    case WP_REQUEST_COLLECTIVE:
        wp_collective_restart(call, request);
        break;
    case WP_REQUEST_PARTITIONED_SEND:
        count_send(call, request);
        request->ready = 0;
        if (has_chains(request) && request->partitions == 0)
            wp_call_send_chain(call, request->peer, request->channel, 0);
        else
            add_own_chain(call, request);
        break;
    case WP_REQUEST_PARTITIONED_RECEIVE:
    case WP_REQUEST_ARRIVAL:
        break;
    }
    if (WP_UNLIKELY(wp_mpi.requests))
        tell_start(request);
}

void wp_requests_start(wp_call *call, int count, const MPI_Request *handles)
{
    for (int i = 0; handles && i < count; i++)
        start(call, handles[i]);
}

void wp_requests_started(const wp_call *call, int count, const MPI_Request *handles)
{
    if (WP_LIKELY(!wp_mpi.threaded) || !handles)
        return;
    WP_LOCKED;
    for (int i = 0; i < count; i++) {
        wp_request *request = wp_request_find(handles[i]);
        if (!request || !request->persistent)
            continue;
        if (request->kind == WP_REQUEST_RECEIVE)
            request->posting = wp_posting_of(call);
        else if (request->kind == WP_REQUEST_SEND && has_chains(request) && wp_threads_may_race())
            wp_check_send_race(call, request->peer, wp_send_channel(request->comm, request->tag));
    }
}

void wp_partitions_made(wp_call *call, bool sends, int partitions, int64_t count, MPI_Datatype type,
                        int rank, int tag, MPI_Comm handle)
{
    if (call->error != MPI_SUCCESS || rank == MPI_PROC_NULL)
        return;
    uint64_t bytes = wp_bytes(count * partitions, type);
    wp_call_add_bytes(call, bytes);
    WP_LOCKED;
    wp_comm *comm = wp_comm_get(handle);
    wp_request_kind kind = sends ? WP_REQUEST_PARTITIONED_SEND : WP_REQUEST_PARTITIONED_RECEIVE;
    wp_request *request = comm ? wp_request_add(call, kind, comm) : NULL;
    if (!request)
        return;
    if (!comm->tracked)
        wp_call_unmodelled(call);
    request->peer = sends || comm->tracked ? wp_comm_peer(comm, rank) : NULL;
    request->rank = rank;
    request->tag = tag;
    request->bytes = bytes;
    request->partitions = partitions;
    wp_envelope envelope = {comm->id, sends ? comm->rank : rank, tag};
    request->channel = wp_message_channel(envelope);
    request->channel.key = wp_hash_word(request->channel.key, PARTITIONED);
    if (wp_mpi.events)
        wp_event_name_comm(&call->event, comm);
}

/* One thread may mark partitions while another waits for the request, and so has claimed it. */
static wp_request *find_active(MPI_Request handle, wp_request_kind kind)
{
    wp_request *request = wp_map_get(&wp_requests, WP_HANDLE_KEY(handle));
    return request && request->kind == kind && request->active && has_chains(request) ? request
                                                                                      : NULL;
}

void wp_partitions_ready(wp_call *call, MPI_Request handle, int64_t count)
{
    WP_LOCKED;
    wp_request *request = find_active(handle, WP_REQUEST_PARTITIONED_SEND);
    if (!request || count <= 0)
        return;
    add_own_chain(call, request);
    request->ready += count;
    if (request->ready == request->partitions)
        wp_chain_send(request->peer, request->channel, 0, &request->chain);
}

typedef struct {
    wp_call_id call;
    int64_t latest_ns;
} arrival;

/* The chain is that of the last partition. One that came before that was ready has none. */
static void note_early_arrival(const wp_deferred *known, const void *data)
{
    const arrival *tested = data;
    if (known->entered_ns > tested->latest_ns)
        atomic_store(&wp_recorder.ledger->unmodelled[tested->call], true);
}

void wp_partition_tested(wp_call *call, MPI_Request handle, const int *arrived)
{
    if (call->error != MPI_SUCCESS || !*arrived)
        return;
    WP_LOCKED;
    wp_request *request = find_active(handle, WP_REQUEST_PARTITIONED_RECEIVE);
    if (!request)
        return;
    wp_call_has_waited(call);
    if (!request->awaited)
        wp_request_expect(request, request->peer, request->channel);
    request->awaited = true;
    if (!request->has_chain)
        return;
    wp_call_await_if_earlier(call, request->chain);
    arrival tested = {call->id, wp_latest_entry_ns()};
    WP_WHEN_KNOWN(&request->chain, note_early_arrival, &tested);
}
