/* Each folder here defines the product of one preloaded library. */
#pragma once

#include "job/source.h"

/* Exported as wp_this_job is, so that of two libraries in one process both are the first's. */
WP_EXPORT extern const wp_product wp_this_product;

/* Defines `sources` from a macro that passes the name of each descriptor to its argument. */
#define WP_DECLARE_SOURCE(source) extern const wp_source source;
#define WP_POINT_AT_SOURCE(source) &(source),
#define WP_LIST_SOURCES(each)                                                                      \
    each(WP_DECLARE_SOURCE) static const wp_source *const sources[] = {each(WP_POINT_AT_SOURCE)    \
                                                                           NULL};                  \
    _Static_assert(WP_COUNT_OF(sources) <= WP_SOURCE_LIMIT + 1,                                    \
                   "every source must be able to start")
