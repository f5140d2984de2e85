/* Waits and tests. They claim their requests first, because afterwards the handles are gone. */
#pragma once

#include "sources/mpi/calls/requests.h"

enum { WP_FEW_CLAIMS = 64 };

typedef struct {
    int count; /* 0 if wattpath knows none of the requests */
    const MPI_Request *handles;
    wp_request **requests; /* for each handle; NULL for an unknown one */
    MPI_Status *own_statuses;
    wp_handles kept; /* if wp_mpi.requests */
    wp_request *few_requests[WP_FEW_CLAIMS];
    MPI_Status few_statuses[WP_FEW_CLAIMS];
} wp_claims;

/* Returns the statuses for the real call: its own, if the program ignores those that are needed. */
MPI_Status *wp_claims_make(wp_claims *claims, int count, const MPI_Request *handles,
                           MPI_Status *statuses, int ignored_count);

#define WP_CLAIM_ONE_OF(count, handles, status)                                                    \
    wp_claims claims;                                                                              \
    (status) = wp_claims_make(&claims, count, handles, status, (status) == MPI_STATUS_IGNORE)

#define WP_CLAIM_MANY_OF(count, handles, statuses)                                                 \
    wp_claims claims;                                                                              \
    (statuses) = wp_claims_make(&claims, count, handles, statuses,                                 \
                                (statuses) == MPI_STATUSES_IGNORE ? (count) : 0)

/* All are complete, unless `done` is given and false. */
void wp_claims_settle_all(wp_call *call, wp_claims *claims, const int *done,
                          const MPI_Status *statuses);

/* Those at `indices` are complete. Without `done_count` there is one index, or MPI_UNDEFINED. */
void wp_claims_settle_some(wp_call *call, wp_claims *claims, const int *done_count,
                           const int *indices, const MPI_Status *statuses);

void wp_request_inspected(wp_call *call, MPI_Request handle, const int *done,
                          const MPI_Status *status);
