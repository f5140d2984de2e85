/* Each thread starts and ends its own sampling. */
#pragma once

#include "sampling/session.h"

/* Before the first thread joins. */
bool wp_sampled_threads_open(void);

/* The calling thread, unless it has joined already. NULL if it is not sampled. */
wp_sampled_thread *wp_sampled_thread_join(wp_segment *segment, wp_session *session);

/* The one thread of a forked child, which has none of its parent's rings or timers. */
void wp_sampled_thread_forget(void);
