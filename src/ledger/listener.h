/* For a source that must hear of threads, markers and libraries as they come. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    /* These two run on the thread itself. The second holds the lock of the slots. */
    void (*thread_starts)(void);
    void (*takes_slot)(wp_thread *slot); /* before it is wp_this_thread */
    /* Measured time runs or stands from now on. Never on two threads at once. */
    void (*marker)(bool on);
    /* After dlclose, and before a new library starts. */
    void (*libraries_change)(void);
} wp_listener;

/* NULL while nobody listens. */
extern _Atomic(const wp_listener *) wp_the_listener;

#define WP_TELL_LISTENER(member, ...)                                                              \
    do {                                                                                           \
        const wp_listener *listener = atomic_load(&wp_the_listener);                               \
        if (listener)                                                                              \
            listener->member(__VA_ARGS__);                                                         \
    } while (0)
