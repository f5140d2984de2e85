/* A thread that does work which may block for good, so that whoever asks can give up waiting. */
#pragma once

#include "os/periodic_thread.h"

typedef struct {
    void (*work)(void *context);
    void *context;
    _Atomic uint32_t asked, done;
    wp_periodic_thread thread;
} wp_timed_worker;

/* Without a thread, the work is done by whoever asks. wp_periodic_stop ends one that is idle. */
bool wp_timed_worker_start(wp_timed_worker *worker, void (*work)(void *), void *context);

/* Whether its last work is done, or is within that time. Until then the context is the worker's. */
bool wp_timed_worker_await(wp_timed_worker *worker, int64_t patience_ns);

/* Has an idle worker do its work, and awaits that. One thread at a time. It allocates nothing. */
bool wp_timed_worker_ask(wp_timed_worker *worker, int64_t patience_ns);
