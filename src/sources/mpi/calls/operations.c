#include "sources/mpi/calls/operations.h"

#include "base/hash.h"
#include "base/map.h"
#include "sources/mpi/peers/state.h"

#include <stdlib.h>
#include <string.h>

/* A program that never waits for its small sends loses nothing by it, and must not do so here. */
enum { QUEUE_LIMIT = 1 << 14 };

/* Requests of other kinds are in the queues too, without a number, to keep their waits apart. */
typedef struct operation {
    struct operation *older, *newer; /* a ring; the map has the oldest */
    size_t queue_length;             /* of the oldest */
    MPI_Request handle;
    uint64_t place_key;
    bool is_persistent, is_cancelling;
    wp_request_event end; /* its `request` is 0 while there is nothing to tell */
} operation;

static wp_map by_handle, by_place;
static operation *spare;
static uint64_t last_number;

static uint64_t place_key_of(MPI_Request handle, const MPI_Request *place)
{
    return wp_hash_word(wp_hash_word(WP_HASH_SEED, WP_HANDLE_KEY(handle)), (uintptr_t)place);
}

static operation *oldest_of(MPI_Request handle)
{
    return wp_map_get(&by_handle, WP_HANDLE_KEY(handle));
}

static operation *newest_of(MPI_Request handle)
{
    operation *oldest = oldest_of(handle);
    return oldest ? oldest->older : NULL;
}

static operation *find(MPI_Request handle, const MPI_Request *place)
{
    operation *found = wp_map_get(&by_place, place_key_of(handle, place));
    return found && found->handle == handle ? found : oldest_of(handle);
}

static void forget(operation *old)
{
    operation *oldest = oldest_of(old->handle), *heir = oldest == old ? old->newer : oldest;
    heir->queue_length = oldest->queue_length - 1;
    old->older->newer = old->newer;
    old->newer->older = old->older;
    if (heir == old)
        wp_map_remove(&by_handle, WP_HANDLE_KEY(old->handle));
    else
        wp_map_put(&by_handle, WP_HANDLE_KEY(old->handle), heir);
    if (wp_map_get(&by_place, old->place_key) == old)
        wp_map_remove(&by_place, old->place_key);
    old->newer = spare;
    spare = old;
}

/* NULL for want of memory. */
static operation *add(const MPI_Request *place)
{
    operation *oldest = oldest_of(*place);
    if (oldest && oldest->queue_length >= QUEUE_LIMIT) {
        forget(oldest);
        oldest = oldest_of(*place);
    }
    if (!spare && !(spare = calloc(1, sizeof *spare)))
        return NULL;
    operation *added = spare;
    if (!oldest && !wp_map_put(&by_handle, WP_HANDLE_KEY(*place), added))
        return NULL;
    spare = added->newer;
    *added = (operation){oldest ? oldest->older : added, oldest ? oldest : added, 0, *place,
                         place_key_of(*place, place)};
    added->older->newer = added;
    added->newer->older = added;
    added->newer->queue_length++;
    wp_map_put(&by_place, added->place_key, added);
    return added;
}

void wp_operation_made(wp_call *call)
{
    if (call->error != MPI_SUCCESS || *call->request == MPI_REQUEST_NULL)
        return;
    WP_LOCKED;
    operation *made = add(call->request);
    if (!made)
        return;
    made->is_persistent = call->persistent;
    made->end = wp_request_event_of(WP_REQUEST_COMPLETED, call->event.comm);
    bool is_collective = wp_calls[call->id].traits & WP_TRAIT_COLLECTIVE;
    if (is_collective) {
        made->end.maker = call->id;
        made->end.root = call->event.root;
        made->end.peer.bytes = call->bytes;
    }
    bool is_send = call->event.to.rank != WP_NONE && call->event.to.tag != WP_NONE;
    if (!call->persistent && (is_collective || is_send))
        call->event.request = made->end.request = ++last_number;
}

void wp_operation_restart(MPI_Request handle, wp_request_event *event)
{
    operation *started = newest_of(handle);
    event->request = ++last_number;
    if (!started || !started->is_persistent)
        return;
    started->end.request = event->request;
    if (event->step != WP_COLLECTIVE_STARTED)
        return;
    started->end.peer.bytes = event->peer.bytes;
    event->maker = started->end.maker;
    event->root = started->end.root;
}

static wp_request_step outcome_of(const operation *ended, const MPI_Status *status)
{
    if (WP_LIKELY(!ended->is_cancelling))
        return WP_REQUEST_COMPLETED;
    int cancelled = 0;
    if (!status || PMPI_Test_cancelled(status, &cancelled) != MPI_SUCCESS)
        return WP_REQUEST_LOST;
    return cancelled ? WP_REQUEST_CANCELLED : WP_REQUEST_COMPLETED;
}

static void end(operation *ended, const MPI_Status *status, bool is_gone)
{
    if (!ended)
        return;
    if (ended->end.request) {
        ended->end.step = outcome_of(ended, status);
        WP_TELL_SOURCES(request, &ended->end);
    }
    ended->end.request = 0;
    ended->is_cancelling = false;
    if (is_gone)
        forget(ended);
}

void wp_handles_keep(wp_handles *kept, int count, const MPI_Request *handles)
{
    size_t bytes = handles && count > 0 ? (size_t)count * sizeof(MPI_Request) : 0;
    kept->given = handles;
    kept->before = bytes > sizeof kept->few ? malloc(bytes) : kept->few;
    kept->count = bytes && kept->before ? count : 0;
    if (kept->count)
        memcpy(kept->before, handles, bytes);
}

static void end_at(const wp_handles *kept, int index, const MPI_Status *status)
{
    if (index < 0 || index >= kept->count || kept->before[index] == MPI_REQUEST_NULL)
        return;
    MPI_Request handle = kept->before[index];
    bool is_gone = kept->given[index] == MPI_REQUEST_NULL;
    end(is_gone ? find(handle, &kept->given[index]) : newest_of(handle), status, is_gone);
}

void wp_operations_end(const wp_call *call, wp_handles *kept, int count, const int *indices,
                       const MPI_Status *statuses)
{
    WP_LOCKED;
    if (WP_LIKELY(call->error == MPI_SUCCESS))
        for (int i = 0; i < count; i++)
            end_at(kept, indices ? indices[i] : i, statuses ? &statuses[i] : NULL);
    else
        for (int i = 0; i < kept->count; i++)
            if (kept->given[i] == MPI_REQUEST_NULL)
                end_at(kept, i, NULL);
    if (kept->before != kept->few)
        free(kept->before);
}

void wp_operation_cancel(const MPI_Request *handle)
{
    operation *doubtful = find(*handle, handle);
    if (doubtful)
        doubtful->is_cancelling = true;
}

void wp_operation_free(const MPI_Request *handle)
{
    end(find(*handle, handle), NULL, true);
}

static void release_queue(void *oldest)
{
    ((operation *)oldest)->older->newer = spare;
    spare = oldest;
}

void wp_operations_finish(void)
{
    wp_map_clear(&by_handle, release_queue);
    wp_map_clear(&by_place, NULL);
    for (operation *next; spare; spare = next) {
        next = spare->newer;
        free(spare);
    }
}
