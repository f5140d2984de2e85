/* The threads that the collector watches, as they come and go. */
#pragma once

#include "sampling/session.h"

/* Opens the socket through which they send their perf events. */
bool wp_threads_listen(wp_segment *segment, wp_session *session);

/* One round, with the samples up to a time. False once the process has replaced its program. */
bool wp_threads_collect(int64_t until_ns);

/* No more samples are wanted. */
void wp_threads_stop(void);
