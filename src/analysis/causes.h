/* The six causes of loss, as reports name and explain them. */
#pragma once

#include "analysis/summary.h"

typedef struct {
    const char *key; /* in JSON */
    const char *name;
    const char *meaning;
    bool openmp;
} wp_cause_info;

extern const wp_cause_info wp_causes[WP_CAUSE_COUNT];

/* Whether the run tells how much time was lost to the cause. */
bool wp_cause_is_known(const wp_summary *summary, wp_cause cause);

/* The known cause that cost the most time; WP_CAUSE_COUNT if none cost any. */
wp_cause wp_largest_loss(const wp_summary *summary);

/* Whether the cause could have cost more than that one, where the critical path is estimated. */
bool wp_could_be_larger(const wp_summary *summary, wp_cause cause);
