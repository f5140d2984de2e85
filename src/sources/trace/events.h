/* Records what each thread does in MPI, in a stream of its own that ends with the thread. */
#pragma once

#include "job/source.h"

/* Once the streams are on. The calling thread becomes thread 0. */
void wp_trace_events_start(void);

/* While `paused`, the call is left out, and so are its parts. */
void wp_trace_call(const wp_event *event, bool paused);

/* Parts of the thread's next call. */
void wp_trace_send_started(const wp_event_peer *to, uint64_t comm);
void wp_trace_arrived(const wp_arrival *arrival);

void wp_trace_members(const wp_membership *membership);
