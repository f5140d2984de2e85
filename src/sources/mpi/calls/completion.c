#include "sources/mpi/calls/completion.h"

#include <stdlib.h>

static bool needs_status(const wp_request *request)
{
    return request->counted || (request->kind == WP_REQUEST_RECEIVE &&
                                (request->receive.uncertain || wp_mpi.arrivals || wp_mpi.threaded));
}

MPI_Status *wp_claims_make(wp_claims *claims, int count, const MPI_Request *handles,
                           MPI_Status *statuses, int ignored_count)
{
    claims->count = 0;
    if (WP_UNLIKELY(wp_mpi.requests))
        wp_handles_keep(&claims->kept, count, handles);
    WP_LOCKED;
    if (!wp_requests.count || count <= 0 || !handles)
        return statuses;
    claims->handles = handles;
    claims->requests = claims->few_requests;
    claims->own_statuses = claims->few_statuses;
    if (WP_UNLIKELY(count > WP_FEW_CLAIMS)) {
        claims->requests = malloc((size_t)count * sizeof(wp_request *) +
                                  (size_t)ignored_count * sizeof(MPI_Status));
        if (!claims->requests) {
            wp_miss_chain();
            return statuses;
        }
        claims->own_statuses = (MPI_Status *)(claims->requests + count);
    }
    claims->count = count;
    bool wanted = false;
    for (int i = 0; i < count; i++) {
        wp_request *request = wp_request_find(handles[i]);
        claims->requests[i] = request && request->active ? request : NULL;
        if (claims->requests[i]) {
            request->claimed = true;
            wanted |= needs_status(request);
        }
    }
    if (!wanted || !ignored_count)
        return statuses;
    for (int i = 0; i < ignored_count; i++)
        claims->own_statuses[i].MPI_ERROR = MPI_SUCCESS;
    return claims->own_statuses;
}

static bool is_cancelled(const wp_request *request, const MPI_Status *status)
{
    int cancelled = 0;
    if (WP_UNLIKELY(request->cancelling) && status)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static uint64_t arrived_bytes(const wp_request *request, const MPI_Status *status)
{
    if (is_cancelled(request, status))
        return 0;
    return request->lacks_status ? request->bytes : wp_status_bytes_of(status, request->bytes);
}

static void count_arrival(wp_request *request, const MPI_Status *status)
{
    if (!request->counted)
        return;
    uint64_t bytes = status ? arrived_bytes(request, status) : 0;
    wp_request_count_bytes(request, bytes);
    if (request->kind != WP_REQUEST_RECEIVE)
        wp_tell_arrival(request->number, bytes);
}

/* A receive with wildcards learns its envelope. That must precede any other's taking its chain. */
static void identify(wp_call *call, wp_request *request, const MPI_Status *status)
{
    count_arrival(request, status);
    if (request->kind != WP_REQUEST_RECEIVE || request->awaited)
        return;
    wp_receive *receive = &request->receive;
    bool cancelled = is_cancelled(request, status);
    bool is_known = !cancelled && ((status && !request->lacks_status) || !receive->uncertain);
    if (is_known && receive->uncertain) {
        wp_envelope envelope = {request->comm->id, status->MPI_SOURCE, status->MPI_TAG};
        wp_matcher_resolve(&wp_receive_matcher, receive, envelope);
    }
    request->peer = is_known ? wp_comm_peer(request->comm, receive->envelope.source) : NULL;
    if (WP_UNLIKELY(!request->peer)) {
        if (!cancelled && receive->state != WP_RECEIVE_IDLE)
            wp_miss_chain();
        wp_matcher_withdraw(&wp_receive_matcher, receive);
    } else if (wp_mpi.arrivals && status) {
        call->event.from = wp_event_peer_of(request->peer, receive->envelope.source,
                                            receive->envelope.tag, arrived_bytes(request, status));
        WP_TELL_SOURCES(
            arrived, &(wp_arrival){request->number, wp_comm_name(request->comm), call->event.from});
    }
    if (WP_UNLIKELY(!request->peer || !status))
        wp_receive_ends_empty(request, cancelled ? WP_REQUEST_CANCELLED : WP_REQUEST_LOST);
}

static bool depends_on_others(const wp_request *request)
{
    switch (request->kind) {
    case WP_REQUEST_RECEIVE:
        return request->receive.state != WP_RECEIVE_IDLE;
    case WP_REQUEST_COLLECTIVE:
        return request->hears;
    case WP_REQUEST_PARTITIONED_RECEIVE:
        return request->peer;
    case WP_REQUEST_SEND:
        return request->synchronous && request->peer && request->comm->tracked &&
               !request->cancelling;
    default:
        return false;
    }
}

static void expect(const wp_call *call, wp_request *request)
{
    if (request->kind == WP_REQUEST_RECEIVE) {
        wp_matcher_complete(&wp_receive_matcher, &request->receive, request->peer);
    } else if (request->kind == WP_REQUEST_PARTITIONED_RECEIVE) {
        wp_request_expect(request, request->peer, request->channel);
    } else if (request->kind == WP_REQUEST_SEND && call->follows) {
        wp_deferred posted = wp_reply_expect(request->peer, request->reply);
        wp_request_keep_chain(request, &posted);
    }
}

static void await(wp_call *call, wp_request *request)
{
    bool is_first_time = !request->awaited;
    request->awaited = true;
    if (!wp_mpi.chains || !depends_on_others(request))
        return;
    wp_call_has_waited(call);
    if (WP_LIKELY(is_first_time))
        expect(call, request);
    bool is_collective = request->kind == WP_REQUEST_COLLECTIVE;
    if (request->has_chain && is_collective && request->is_lenient)
        wp_call_await_if_earlier(call, request->chain);
    else if (request->has_chain)
        wp_call_await(call, &request->chain);
    else if (is_collective)
        wp_call_await(call, &(wp_deferred){.marks = WP_CHAIN_PARTIAL});
}

/*
 * Requests that are still claimed have completed. One that has not loses its claim first, so that
 * the matcher may ask MPI about it.
 */
static void finish(wp_call *call, wp_claims *claims)
{
    for (int i = 0; i < claims->count; i++) {
        wp_request *request = claims->requests[i];
        if (!request || !request->claimed)
            continue;
        await(call, request);
        wp_request_drop_chain(request);
        request->active = request->claimed = request->cancelling = request->awaited = false;
        if (!request->persistent)
            wp_request_remove(request);
    }
    if (claims->requests != claims->few_requests)
        free(claims->requests);
}

static void drop_claims(wp_claims *claims)
{
    for (int i = 0; i < claims->count; i++)
        if (claims->requests[i])
            claims->requests[i]->claimed = false;
}

static bool are_ignored(const MPI_Status *statuses)
{
    /* NOLINTNEXTLINE(misc-redundant-expression): the standard lets the two differ. */
    return statuses == MPI_STATUS_IGNORE || statuses == MPI_STATUSES_IGNORE;
}

static void take(wp_call *call, wp_request *request, const MPI_Status *statuses, int index)
{
    if (!request)
        return;
    request->claimed = true;
    identify(call, request, are_ignored(statuses) ? NULL : &statuses[index]);
}

static bool has_error_in_statuses(const wp_call *call, const MPI_Status *statuses)
{
    int kind;
    return !are_ignored(statuses) && PMPI_Error_class(call->error, &kind) == MPI_SUCCESS &&
           kind == MPI_ERR_IN_STATUS;
}

/* One of several requests, of which some have failed. */
static void count_if_sound(wp_claims *claims, int index, const MPI_Status *status)
{
    wp_request *request = index >= 0 && index < claims->count ? claims->requests[index] : NULL;
    if (request && status->MPI_ERROR == MPI_SUCCESS &&
        (request->persistent || claims->handles[index] == MPI_REQUEST_NULL))
        count_arrival(request, status);
}

/* After an error, only the handles tell for certain which requests are gone. */
static WP_COLD void settle_failure(wp_call *call, wp_claims *claims)
{
    drop_claims(claims);
    for (int i = 0; i < claims->count; i++) {
        wp_request *request = claims->requests[i];
        if (request && claims->handles[i] == MPI_REQUEST_NULL) {
            request->persistent = false;
            take(call, request, MPI_STATUS_IGNORE, 0);
        }
    }
    finish(call, claims);
}

static MPI_Comm living_handle(const wp_comm *comm)
{
    WP_LOCKED;
    return wp_comm_find(comm->handle) == comm ? comm->handle : MPI_COMM_WORLD;
}

/*
 * Given statuses, Open MPI's MPI_Waitall leaves the error of a persistent request in them and
 * succeeds. The program, which asked for none, would have had those freed and the first error
 * raised.
 */
static void raise_hidden_error(wp_call *call, const wp_claims *claims)
{
    int first = -1;
    for (int i = claims->count; call->error == MPI_SUCCESS && i-- > 0;) {
        const wp_request *request = claims->requests[i];
        if (!request || !request->persistent || claims->own_statuses[i].MPI_ERROR == MPI_SUCCESS)
            continue;
        PMPI_Request_free((MPI_Request *)&claims->handles[i]);
        first = i;
    }
    if (first < 0)
        return;
    call->error = MPI_ERR_IN_STATUS;
    PMPI_Comm_call_errhandler(living_handle(claims->requests[first]->comm),
                              claims->own_statuses[first].MPI_ERROR);
}

void wp_claims_settle_all(wp_call *call, wp_claims *claims, const int *done,
                          const MPI_Status *statuses)
{
    if (claims->count && statuses == claims->own_statuses && call->id == WP_MPI_Waitall)
        raise_hidden_error(call, claims);
    if (WP_UNLIKELY(wp_mpi.requests))
        wp_operations_end(call, &claims->kept,
                          done && call->error == MPI_SUCCESS && !*done ? 0 : claims->kept.count,
                          NULL, are_ignored(statuses) ? NULL : statuses);
    if (!claims->count)
        return;
    WP_LOCKED;
    if (WP_UNLIKELY(call->error != MPI_SUCCESS)) {
        for (int i = 0; i < claims->count && has_error_in_statuses(call, statuses); i++)
            count_if_sound(claims, i, &statuses[i]);
        settle_failure(call, claims);
        return;
    }
    if (done && !*done)
        drop_claims(claims);
    else
        for (int i = 0; i < claims->count; i++)
            take(call, claims->requests[i], statuses, i);
    finish(call, claims);
}

/* How many indices a call has given. */
static int count_done(const wp_call *call, const int *done_count)
{
    if (call->error != MPI_SUCCESS)
        return 0;
    return !done_count ? 1 : *done_count == MPI_UNDEFINED ? 0 : *done_count;
}

void wp_claims_settle_some(wp_call *call, wp_claims *claims, const int *done_count,
                           const int *indices, const MPI_Status *statuses)
{
    if (WP_UNLIKELY(wp_mpi.requests))
        wp_operations_end(call, &claims->kept, count_done(call, done_count), indices,
                          are_ignored(statuses) ? NULL : statuses);
    if (!claims->count)
        return;
    WP_LOCKED;
    if (WP_UNLIKELY(call->error != MPI_SUCCESS)) {
        for (int i = 0; has_error_in_statuses(call, statuses) && done_count && i < *done_count; i++)
            count_if_sound(claims, indices[i], &statuses[i]);
        settle_failure(call, claims);
        return;
    }
    drop_claims(claims);
    int count = count_done(call, done_count);
    for (int i = 0; i < count; i++)
        if (indices[i] >= 0 && indices[i] < claims->count)
            take(call, claims->requests[indices[i]], statuses, i);
    finish(call, claims);
}

void wp_request_inspected(wp_call *call, MPI_Request handle, const int *done,
                          const MPI_Status *status)
{
    if (call->error != MPI_SUCCESS || !*done)
        return;
    WP_LOCKED;
    wp_request *request = wp_request_find(handle);
    if (request && request->active) {
        identify(call, request, status);
        await(call, request);
    }
}
