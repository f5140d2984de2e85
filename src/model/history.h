/* Figures at up to 1,024 moments of a run, to share out energy that is known only later. */
#pragma once

#include "model/attribution.h"
#include "model/curve.h"

typedef struct {
    int64_t time_ns;
    size_t bytes;
    void *figures;
} wp_history_row;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_history_row) moments;
    int64_t spacing_ns;
    size_t bytes, byte_limit; /* 0 is no limit */
    bool is_coarse;           /* that limit has made for fewer moments */
    bool exhausted;
} wp_history;

/* Gives the row to fill in, or NULL if this moment is too close to the one before. */
void *wp_history_add(wp_history *history, int64_t now_ns, size_t bytes, bool is_last);

/*
 * For rows of each thread's wp_progress: shares the curve's energy in an empty account. The
 * history's time 0 is the curve's `origin_ns`.
 */
bool wp_history_replay(const wp_history *history, const wp_curve *curve, int64_t origin_ns,
                       wp_account *account);

void wp_history_release(wp_history *history);
