#include "sources/mpi/calls/requests.h"

#include <stdlib.h>

wp_map wp_requests;
wp_matcher wp_receive_matcher;
static wp_request *free_requests;

static void recycle(wp_request *request)
{
    if (request->kind == WP_REQUEST_COLLECTIVE) {
        free(request->route);
        wp_mpi.open_idups -= request->is_idup;
    }
    wp_request_count_bytes(request, 0);
    wp_request_drop_chain(request);
    wp_comm_release(request->comm);
    request->next_free = free_requests;
    free_requests = request;
}

void wp_receive_ends_empty(const wp_request *request, wp_request_step step)
{
    if (!wp_mpi.requests)
        return;
    wp_request_event event = wp_request_event_of(step, wp_comm_name(request->comm));
    event.receive = request->number;
    WP_TELL_SOURCES(request, &event);
}

void wp_request_remove(wp_request *request)
{
    uint64_t key = WP_HANDLE_KEY(request->handle);
    if (wp_map_get(&wp_requests, key) == request)
        wp_map_remove(&wp_requests, key);
    if (WP_UNLIKELY(request->active && !request->awaited) && request->kind == WP_REQUEST_RECEIVE) {
        wp_receive_ends_empty(request, WP_REQUEST_LOST);
        wp_matcher_abandon(&wp_receive_matcher, &request->receive);
    } else {
        recycle(request);
    }
}

WP_INLINE wp_request *add(MPI_Request handle, wp_request_kind kind)
{
    wp_request *request = wp_request_find(handle);
    if (WP_UNLIKELY(request)) {
        /* It was completed behind wattpath's back, so MPI must not be asked about it. */
        request->claimed = true;
        wp_request_remove(request);
    }
    request = free_requests ? free_requests : calloc(1, sizeof *request);
    if (!request) {
        wp_miss_chain();
        return NULL;
    }
    free_requests = request->next_free;
    request->handle = handle;
    request->kind = kind;
    request->persistent = request->lacks_status = false;
    request->active = request->claimed = request->cancelling = request->awaited = false;
    request->comm = NULL;
    request->peer = NULL;
    request->counted = NULL;
    request->bytes = 0;
    if (WP_UNLIKELY(!wp_map_put(&wp_requests, WP_HANDLE_KEY(handle), request))) {
        wp_miss_chain();
        free(request);
        return NULL;
    }
    return request;
}

wp_request *wp_request_add(const wp_call *call, wp_request_kind kind, wp_comm *comm)
{
    wp_request *request = add(*call->request, kind);
    if (request) {
        request->persistent = call->persistent;
        request->comm = wp_comm_hold(comm);
    }
    return request;
}

wp_request *wp_request_add_arrival(MPI_Request handle, uint64_t bytes)
{
    wp_request *request = add(handle, WP_REQUEST_ARRIVAL);
    if (request) {
        request->active = true;
        request->bytes = bytes;
    }
    return request;
}

void wp_request_cancel(wp_call *call, const MPI_Request *handle)
{
    WP_LOCKED;
    /* Another thread may be waiting for it, and so have claimed it. */
    wp_request *request = handle ? wp_map_get(&wp_requests, WP_HANDLE_KEY(*handle)) : NULL;
    if (request)
        request->cancelling = true;
    if (handle && wp_mpi.requests)
        wp_operation_cancel(handle);
    if (request && request->kind == WP_REQUEST_RECEIVE)
        wp_matcher_doubt(&wp_receive_matcher, &request->receive);
    else
        wp_call_unmodelled(call);
}

void wp_request_free(const MPI_Request *handle)
{
    WP_LOCKED;
    wp_request *request = handle ? wp_request_find(*handle) : NULL;
    if (request)
        wp_request_remove(request);
    if (handle && wp_mpi.requests)
        wp_operation_free(handle);
}

static wp_fate inquire(wp_receive *receive, wp_envelope *envelope)
{
    const wp_request *request = WP_CONTAINER_OF(receive, wp_request, receive);
    MPI_Status status;
    int done = 0, cancelled = 0;
    if (request->claimed || request->lacks_status || !wp_may_drive_mpi() ||
        PMPI_Request_get_status(request->handle, &done, &status) != MPI_SUCCESS || !done)
        return WP_FATE_UNKNOWN;
    if (request->cancelling && PMPI_Test_cancelled(&status, &cancelled) == MPI_SUCCESS && cancelled)
        return WP_FATE_CANCELLED;
    envelope->source = status.MPI_SOURCE;
    envelope->tag = status.MPI_TAG;
    return WP_FATE_MATCHED;
}

static void serve(wp_receive *receive, void *sender)
{
    wp_request *request = WP_CONTAINER_OF(receive, wp_request, receive);
    wp_channel channel = wp_message_channel(receive->envelope);
    wp_request_expect(request, sender, channel);
    if (wp_threads_may_race())
        wp_check_receive_race(request->posting, request->awaited, channel, &request->chain);
}

static void release(wp_receive *receive)
{
    recycle(WP_CONTAINER_OF(receive, wp_request, receive));
}

void wp_requests_start_table(void)
{
    wp_receive_matcher.inquire = inquire;
    wp_receive_matcher.serve = serve;
    wp_receive_matcher.release = release;
    wp_receive_matcher.miss = wp_miss_chain;
}

static void recycle_value(void *request)
{
    recycle(request);
}

void wp_requests_finish(void)
{
    wp_matcher_clear(&wp_receive_matcher);
    wp_map_clear(&wp_requests, recycle_value);
    for (wp_request *next; free_requests; free_requests = next) {
        next = free_requests->next_free;
        free(free_requests);
    }
    wp_arrivals_finish();
    wp_operations_finish();
}
