/* The thread that is a job's pump: see sampling/pump.h. */
#pragma once

#include "sampling/session.h"

/* Once the session is sampling. It returns when the threads so far have their events. */
void wp_pump_thread_start(wp_segment *segment);

/* Once the session has ended. It returns when the last samples are with the collector. */
void wp_pump_thread_await(wp_session *session);
