/* A thread that does work which may block for good, so that whoever asks can give up waiting. */
#pragma once

#include "energy/sampler.h"

typedef struct {
    void (*work)(void *context);
    void *context;
    _Atomic uint32_t asked, done;
    wp_sampler thread;
} wp_deputy;

/* Without a thread, the work is done by whoever asks. wp_sampler_stop ends one that is idle. */
bool wp_deputy_start(wp_deputy *deputy, void (*work)(void *), void *context);

/* Whether its last work is done, or is within that time. Until then the context is the deputy's. */
bool wp_deputy_await(wp_deputy *deputy, int64_t patience_ns);

/* Has an idle deputy do its work, and awaits that. One thread at a time. It allocates nothing. */
bool wp_deputy_ask(wp_deputy *deputy, int64_t patience_ns);
