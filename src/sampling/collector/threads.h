/* The threads that the collector watches, as they come and go. */
#pragma once

#include "sampling/session.h"

void wp_threads_open(wp_segment *segment, wp_session *session);

/* One round, with the samples up to a time. False if the process's ledger has gone. */
bool wp_threads_collect(int64_t until_ns);
