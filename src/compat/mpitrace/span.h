/* The stretch of a run that a text profile covers, and what the process used in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t clock_ns, user_ns, system_ns, switches;
} wp_usage;

/* All zeros has never run. */
typedef struct {
    bool runs;
    int64_t starts;
    wp_usage first_start, last_start, last_stop;
    int64_t running_ns; /* without the pauses */
} wp_profile_span;

/* Starting one that runs, or stopping one that does not, changes nothing. */
void wp_span_start(wp_profile_span *span, int64_t clock_ns);
void wp_span_stop(wp_profile_span *span, int64_t clock_ns);

/* From its first start to its last stop. */
wp_usage wp_span_usage(const wp_profile_span *span);

double wp_peak_memory_mib(void);
