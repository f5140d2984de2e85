/* Waiting for a word to change, also in memory that processes share. Safe in a signal handler. */
#pragma once

#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* False if the word still has the value `seen` at `deadline_ns`, a time of wp_monotonic_ns. */
static inline bool wp_futex_await(_Atomic uint32_t *word, uint32_t seen, int64_t deadline_ns)
{
    while (atomic_load(word) == seen) {
        int64_t left_ns = deadline_ns - wp_monotonic_ns();
        if (left_ns <= 0)
            return false;
        syscall(SYS_futex, word, FUTEX_WAIT, seen,
                &(struct timespec){left_ns / WP_NS_PER_S, left_ns % WP_NS_PER_S});
    }
    return true;
}

static inline void wp_futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/* Adds 1 and wakes all who wait. Gives the new value. */
static inline uint32_t wp_futex_raise(_Atomic uint32_t *word)
{
    uint32_t raised = atomic_fetch_add(word, 1) + 1;
    wp_futex_wake(word);
    return raised;
}
