/* Turns the raw readings of one counter into energy: sees its wraps, and owns up to its gaps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { WP_GAP_UNREADABLE, WP_GAP_FROZEN, WP_GAP_RESET, WP_GAP_UNWATCHED } wp_gap_kind;

/* Times count from the start of the measurement. Set range_uj and zero the rest to begin. */
typedef struct {
    int64_t range_uj;
    bool started; /* it has given a reading */
    int64_t last_uj;
    int64_t changed_ns; /* when last_uj was first seen */
    bool repeated;      /* it has given last_uj again since */
    int failure;        /* errno of a read that has failed since */
    double seen_j;

    /* All gaps together. The kind and the cause are those of the first. */
    int64_t gap_count, gap_begin_ns, gap_ns;
    wp_gap_kind gap_kind;
    int gap_cause;
} wp_gauge;

/*
 * Takes a reading, or the errno value of a failed one. True if that ends an interval, whose energy
 * is then in *joules. While the counter fails or stands still, the interval stays open.
 */
bool wp_gauge_update(wp_gauge *gauge, int64_t now_ns, int failure, int64_t reading_uj,
                     double *joules);

void wp_gauge_finish(wp_gauge *gauge, int64_t now_ns);

const char *wp_gauge_gap_reason(const wp_gauge *gauge);
