/*
 * The longest that a rank's chain can be, by those of the ranks that it has waited for. A window
 * starts all chains level, and so misses how far a rank that only sends has fallen behind. Its
 * receivers then seem to gain what they do not, and their estimates pass this ceiling. Ranks that
 * wait for each other raise each other's ceilings.
 *
 * Ranks tell their estimates as of each window's start. All zeros is the start of the job.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t window_ns;
    int64_t estimate_ns, own_ns, ceiling_ns; /* at the start of that window */
    int64_t own_growth_ns, excess_ns;        /* since the one before, and at it */
    int64_t next_ceiling_ns;                 /* from ranks that are in a later window already */
    bool is_unknown; /* the rank has waited for others that tell it nothing */
} wp_ceiling;

typedef struct {
    int64_t own_ns;      /* the longest chain inside the rank */
    int64_t known_ns;    /* with what it has gained while the path was followed */
    int64_t estimate_ns; /* and with what it is taken to have gained otherwise */
} wp_chain_lengths;

/* Returns the estimate to tell those who have waited for this rank. */
int64_t wp_ceiling_begin_window(wp_ceiling *ceiling, int64_t window_ns, wp_chain_lengths chain);

void wp_ceiling_hear(wp_ceiling *ceiling, int64_t window_ns, int64_t estimate_ns);

/* By how much the rank's estimate has passed it; 0 if that may be noise. */
int64_t wp_ceiling_excess_ns(const wp_ceiling *ceiling);
