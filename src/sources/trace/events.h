/* Records what each thread does in MPI. */
#pragma once

#include "job/source.h"

/* While `paused`, the call is left out, and so are its parts. */
void wp_trace_call(const wp_event *event, bool paused);

/* Parts of the thread's next call. */
void wp_trace_request(const wp_request_event *event);
void wp_trace_arrived(const wp_arrival *arrival);

void wp_trace_members(const wp_membership *membership);
