/*
 * Which rank held the critical path when, in a run that did not follow it throughout. Each sample
 * tells how far its rank's own chain had come. Going back in time, the path stays with a rank until
 * another has clearly done more.
 */
#pragma once

#include "analysis/summary.h"

/* It lasts from `from_seconds` until the one before it in the list begins. */
typedef struct {
    size_t rank; /* an index into wp_summary.ranks */
    double from_seconds;
} wp_leg;

/* The caller frees the legs. */
typedef struct {
    WP_ARRAY(wp_leg) legs; /* the latest first */
    double seconds;        /* of useful time along them */
} wp_relay;

/* It is at least as long as the chain of the `busiest` rank. False for want of memory. */
bool wp_find_relay(const wp_summary *summary, size_t busiest, wp_relay *relay);

size_t wp_relay_rank_at(const wp_relay *relay, double seconds);
