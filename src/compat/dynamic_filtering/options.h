/* The variables SCOREP_SUBSTRATE_DYNAMIC_FILTERING_*. */
#pragma once

#include "filter/policy.h"

#define WP_FILTERING_PREFIX "SCOREP_SUBSTRATE_DYNAMIC_FILTERING_"

typedef struct {
    wp_filter_method method;
    int64_t threshold_ticks, threshold_ns; /* one of them is 0 */
    int64_t least_calls;
    bool continues, creates_report, creates_filter_file;
} wp_filtering_options;

/* A bad value costs a warning, from one process, and leaves the default in place. */
wp_filtering_options wp_filtering_options_read(void);
