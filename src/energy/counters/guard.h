/* Keeps a driver that stops answering from holding up the samples. */
#pragma once

#include "energy/counters/counter.h"

/* From now on, another thread reads the slow counters of the current sensor. */
void wp_sensors_guard(wp_sensors *sensors);

/*
 * Returns 0, or an errno value: ETIMEDOUT for as long as the counter's sensor does not answer, and
 * EAGAIN if there is no thread to read it.
 */
int wp_counter_read(const wp_counter *counter, int64_t *reading);

/* The CPU time of those threads, and of the readers of vendors' libraries. */
int64_t wp_sensors_guards_cpu_ns(const wp_sensors *sensors);

/* Ends those threads, except one that does not answer, closes the devices and frees the rest. */
void wp_sensors_release(wp_sensors *sensors);
