/*
 * A vendor's library runs in a process of its own, the reader, whose input is a socket. It sends
 * its counters and problems, one packet each, and then that it is ready. From then on it answers
 * each counter's number, a uint64_t, with a reading. It ends with its input.
 */
#pragma once

#include "energy/counters/counter.h"

typedef struct {
    enum { WP_FOUND_COUNTER, WP_FOUND_PROBLEM, WP_FOUND_ALL } kind;
    union {
        wp_counter counter; /* its `address` is its number; its pointers mean nothing elsewhere */
        wp_sensor_problem problem;
    };
} wp_finding;

typedef struct {
    int64_t failure; /* an errno value */
    int64_t reading;
    int64_t cpu_ns; /* that the reader has spent on readings */
} wp_reader_answer;

/* For a reading, and for the reader to close its library. */
enum { WP_READER_PATIENCE_S = 2 };

/*
 * Gives a socket to a new reader, or -1 with errno set. `words` end in NULL, and the first is
 * filled in here. It is no child of this process, and neither its start nor its end raises SIGCHLD.
 */
int wp_reader_process_start(char **words);

/* Has a reader discover the current sensor, and adds what that finds. */
void wp_vendor_discover(wp_sensors *sensors);

/* The CPU time that readings have taken in the readers. */
int64_t wp_sensors_readers_cpu_ns(const wp_sensors *sensors);
