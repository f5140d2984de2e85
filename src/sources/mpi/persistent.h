/* Starting persistent requests, and the partitions of those that have them. */
#pragma once

#include "sources/mpi/calls/call.h"

/* Before the real call, and after it. */
void wp_requests_start(wp_call *call, int count, const MPI_Request *handles);
void wp_requests_started(const wp_call *call, int count, const MPI_Request *handles);

void wp_partitions_made(wp_call *call, bool sends, int partitions, int64_t count, MPI_Datatype type,
                        int rank, int tag, MPI_Comm handle);

/* Before the real call. The receiver waits for the last partition, so that one sends the chain. */
void wp_partitions_ready(wp_call *call, MPI_Request handle, int64_t count);

void wp_partition_tested(wp_call *call, MPI_Request handle, const int *arrived);
