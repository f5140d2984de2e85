/* Turns the raw readings of one counter into energy: sees its wraps, and owns up to its gaps. */
#pragma once

#include "energy/counters/counter.h"

typedef enum {
    WP_GAP_UNREADABLE,
    WP_GAP_FROZEN,
    WP_GAP_RESET,
    WP_GAP_UNWATCHED,
    WP_GAP_UNSAMPLED
} wp_gap_kind;

/* Times count from the start of the measurement. Begin with wp_gauge_of. */
typedef struct {
    int64_t range_uj, refresh_ns;
    bool integrates; /* the readings are microwatts */
    bool started;    /* it has given a reading */
    int64_t last;
    int64_t fell_from;  /* the reading before `last`, if that looked like a reset */
    int64_t changed_ns; /* when `last` was first seen */
    bool repeated;      /* it has given `last` again since */
    int failure;        /* errno of a read that has failed since */
    double seen_j;

    /* All gaps together. The kind and the cause are those of the first. */
    int64_t gap_count, gap_begin_ns, gap_ns;
    wp_gap_kind gap_kind;
    int gap_cause;
} wp_gauge;

wp_gauge wp_gauge_of(const wp_counter *counter);

/*
 * Takes a reading, or the errno value of a failed one. True if that ends an interval, whose energy
 * is then in *joules. While the counter fails or stands still, the interval stays open.
 */
bool wp_gauge_update(wp_gauge *gauge, int64_t now_ns, int failure, int64_t reading, double *joules);

/* The same with a reading that is taken now. */
bool wp_gauge_read(wp_gauge *gauge, const wp_counter *counter, int64_t now_ns, double *joules);

/* Whether it has failed or stood still for so long that it is in a gap. */
bool wp_gauge_is_silent(const wp_gauge *gauge, int64_t now_ns);

void wp_gauge_finish(wp_gauge *gauge, int64_t now_ns);

const char *wp_gauge_gap_reason(const wp_gauge *gauge);
