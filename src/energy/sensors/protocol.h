/*
 * What passes on the socket that is the reader's input, one packet each. The reader first sends its
 * counters and obstacles, and then that it is ready. From then on it answers each counter's number,
 * a uint64_t, with a reading. It ends with its input.
 */
#pragma once

#include "energy/sensors/sensor.h"

typedef struct {
    enum { WP_FOUND_COUNTER, WP_FOUND_OBSTACLE, WP_FOUND_ALL } kind;
    union {
        wp_counter counter; /* its `address` is its number; its pointers mean nothing elsewhere */
        wp_obstacle obstacle;
    };
} wp_finding;

typedef struct {
    int64_t failure; /* an errno value */
    int64_t reading;
    int64_t cpu_ns; /* that the reader has spent on readings */
} wp_reader_answer;

/* For a reading, and for the reader to close its library. */
enum { WP_READER_PATIENCE_S = 2 };

/* LIKWID may either fail or call exit for this, so both sides have to say it. */
#define WP_LIKWID_ADVICE                                                                           \
    "LIKWID cannot reach the registers. 'likwid-powermeter' may say why; its access daemon has "   \
    "to be setuid root."
