/* Work is sleep, and the program tells how long its threads have really slept. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long long slept_ns;

static inline long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void work(long milliseconds)
{
    long long begin_ns = now_ns();
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    __atomic_fetch_add(&slept_ns, now_ns() - begin_ns, __ATOMIC_RELAXED);
}

static inline pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument) != 0)
        abort();
    return thread;
}

typedef struct {
    const char *name;
    void (*play)(void);
} scene;

static inline void play(const scene *scenes, const char *name)
{
    while (strcmp(scenes->name, name) != 0)
        scenes++;
    scenes->play();
    printf("%.6f\n", 1e-9 * (double)slept_ns);
}
