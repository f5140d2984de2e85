/*
 * Follows each non-blocking send and collective to the call that ends it, while wp_mpi.requests.
 * It only watches: no real call gets other arguments for its sake.
 *
 * An MPI gives one handle to all operations that are complete at once, and another thread may be
 * given a handle again before the wait that freed it has been noted. So a handle has a queue of
 * operations. A wait ends the one whose handle was put where the wait reads it, or else the oldest,
 * which is complete in either case.
 */
#pragma once

#include "sources/mpi/path/open_call.h"

enum { WP_FEW_HANDLES = 64 };

/* The handles of a wait or a test, as they were before it. */
typedef struct {
    int count;
    const MPI_Request *given;
    MPI_Request *before;
    MPI_Request few[WP_FEW_HANDLES];
} wp_handles;

static inline wp_request_event wp_request_event_of(wp_request_step step, uint64_t comm)
{
    return (wp_request_event){step, WP_CALL_COUNT, .comm = comm,
                              .peer = {WP_NONE, WP_NONE, WP_NONE, 0}, .root = WP_NONE};
}

/* For any call that may have made a request. It numbers a send or a collective in the event. */
void wp_operation_made(wp_call *call);

/* wp_operations_end must follow. */
void wp_handles_keep(wp_handles *kept, int count, const MPI_Request *handles);

/*
 * The call has completed the handles that `indices` lists, or else the first `count`. After an
 * error only the handles themselves tell. `statuses` may be NULL.
 */
void wp_operations_end(const wp_call *call, wp_handles *kept, int count, const int *indices,
                       const MPI_Status *statuses);

/* These need the lock. The first fills in what `event` lacks of a persistent operation. */
void wp_operation_restart(MPI_Request handle, wp_request_event *event);
void wp_operation_cancel(const MPI_Request *handle);
void wp_operation_free(const MPI_Request *handle);
void wp_operations_finish(void);
