/* Call stacks on standard error, for MPI_Abort and MPI calls that fail. One thread at a time. */
#pragma once

#include "job/source.h"

void wp_traceback_print(int rank, const char *cause);

/* For an error that goes back to the program: once for each place, and for the first few places. */
void wp_traceback_returned_error(int rank, const wp_event *event);
