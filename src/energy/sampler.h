/* A thread that takes samples on a schedule that does not drift. It receives no signal. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void (*sample)(void *context);
    void *context;
    int64_t interval_ns;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool running, stopping;
    bool last; /* the sample that is being taken is the last */
} wp_sampler;

/*
 * Takes the first sample before it returns. An interval of 0 starts at 10 ms, which resolves a
 * short run, and grows to 100 ms, which a long one does not notice. False if no thread can start.
 */
bool wp_sampler_start(wp_sampler *sampler, int64_t interval_ns, void (*sample)(void *),
                      void *context);

/* Ends the thread and takes the last sample. Does nothing if the sampler is not running. */
void wp_sampler_stop(wp_sampler *sampler);
