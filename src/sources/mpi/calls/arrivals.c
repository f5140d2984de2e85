#include "sources/mpi/calls/arrivals.h"

#include <stdlib.h>

/* A file has at most one at a time. */
typedef struct {
    wp_counted_call *counted;
    uint64_t number, asked_bytes;
} split_read;

static wp_counted_call *free_calls;
static wp_map split_reads;

wp_counted_call *wp_counted_call_new(wp_call_id id)
{
    wp_counted_call *counted = free_calls ? free_calls : calloc(1, sizeof *counted);
    if (WP_UNLIKELY(!counted))
        return NULL;
    free_calls = counted->next_free;
    *counted = (wp_counted_call){id, .outstanding = 1};
    return counted;
}

wp_counted_call *wp_call_expect(wp_call *call)
{
    if (call->counted)
        call->counted->outstanding++;
    else if (wp_counts_arrivals(call))
        call->counted = wp_counted_call_new(call->id);
    return call->counted;
}

void wp_counted_call_settle(wp_counted_call *counted, uint64_t bytes)
{
    if (!counted)
        return;
    if (bytes) {
        wp_tally_move(wp_tally_of(wp_this_thread, counted->id), counted->bytes,
                      counted->bytes + bytes, counted->time_ns);
        counted->bytes += bytes;
    }
    if (--counted->outstanding == 0) {
        counted->next_free = free_calls;
        free_calls = counted;
    }
}

uint64_t wp_next_receive_number(void)
{
    static uint64_t last_number;
    return ++last_number;
}

void wp_tell_arrival(uint64_t number, uint64_t bytes)
{
    if (wp_mpi.arrivals)
        WP_TELL_SOURCES(arrived, &(wp_arrival){number, 0, {WP_NONE, WP_NONE, WP_NONE, bytes}});
}

static void forget_split_read(void *value)
{
    split_read *read = value;
    if (read)
        wp_counted_call_settle(read->counted, 0);
    free(read);
}

void wp_split_read_begun(wp_call *call, MPI_File file, int64_t count, MPI_Datatype type)
{
    if (call->error != MPI_SUCCESS)
        return;
    uint64_t bytes = wp_bytes(count, type);
    wp_call_names_buffer(call, bytes);
    if (!wp_counts_arrivals(call))
        return;
    WP_LOCKED;
    forget_split_read(wp_map_remove(&split_reads, WP_HANDLE_KEY(file)));
    split_read *read = wp_map_add_new(&split_reads, WP_HANDLE_KEY(file), sizeof *read);
    if (!read)
        return;
    *read = (split_read){wp_call_expect(call), wp_next_receive_number(), bytes};
    call->event.receive = wp_mpi.arrivals ? read->number : 0;
}

void wp_split_read_ended(wp_call *call, MPI_File file, const MPI_Status *status)
{
    WP_LOCKED;
    split_read *read = wp_map_remove(&split_reads, WP_HANDLE_KEY(file));
    if (!read)
        return;
    uint64_t bytes = call->error == MPI_SUCCESS ? wp_status_bytes_of(status, read->asked_bytes) : 0;
    wp_counted_call_settle(read->counted, bytes);
    wp_tell_arrival(read->number, bytes);
    free(read);
}

void wp_read_together(wp_call *call, const MPI_Status *status, int64_t count, MPI_Datatype type)
{
    if (call->error != MPI_SUCCESS)
        return;
    uint64_t bytes = wp_bytes(count, type);
    wp_call_names_buffer(call, bytes);
    call->bytes += wp_status_bytes_of(status, bytes);
}

void wp_arrivals_finish(void)
{
    wp_map_clear(&split_reads, forget_split_read);
    for (wp_counted_call *next; free_calls; free_calls = next) {
        next = free_calls->next_free;
        free(free_calls);
    }
}
