/* Work that is counted in CPU time, so that it gets its samples on a busy machine too. */
#pragma once

#include <time.h>

static inline double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static inline double cpu_ms(void)
{
    return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

static __attribute__((noinline)) void burn(double ms)
{
    for (double end_ms = cpu_ms() + ms; cpu_ms() < end_ms;)
        for (int turn = 0; turn < 100000; turn++)
            __asm__ volatile("");
}
