/* The kinds of metrics and scopes in a trace. It stores these numbers, so they never change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { WP_TRACE_DOUBLE = 0, WP_TRACE_INT64 = 1, WP_TRACE_UINT64 = 2 } wp_trace_type;

typedef enum {
    WP_TRACE_AT_POINT = 0,    /* the value at that moment */
    WP_TRACE_SINCE_START = 1, /* a running total */
    WP_TRACE_SINCE_LAST = 2,  /* holds for the time since the sample before */
    WP_TRACE_UNTIL_NEXT = 3   /* holds for the time until the sample after */
} wp_trace_timing;

typedef union {
    double real;
    int64_t integer;
    uint64_t bits;
} wp_trace_value;

/* Longer text is cut when it is written. */
enum { WP_TRACE_TEXT_LIMIT = 1024 };

typedef struct {
    const char *name;
    const char *unit;   /* may be NULL */
    const char *source; /* the plugin or the kind of sensor; may be NULL */
    wp_trace_type type;
    wp_trace_timing timing;
    bool accumulated; /* an amount that adds up, such as joules; not a level, such as watts */
    bool estimated;
    /* A value stands for value * base^exponent units. A base of 0 leaves it as it is. */
    int32_t base, exponent;
} wp_trace_metric_info;

typedef enum {
    WP_TRACE_OTHER_SCOPE = 0, /* also stands for a role that only a later release knows */
    WP_TRACE_FUNCTION = 1,
    WP_TRACE_REGION = 2,
    WP_TRACE_OPENMP_PARALLEL = 3, /* of a wait: the barrier that closes the region */
    WP_TRACE_OPENMP_BARRIER = 4,
    WP_TRACE_OPENMP_TASK = 5,
    WP_TRACE_OPENMP_TASKWAIT = 6,
    WP_TRACE_OPENMP_MUTEX = 7,
    WP_TRACE_OPENMP_IDLE = 8, /* a worker between two parallel regions */
    WP_TRACE_ROLE_COUNT
} wp_trace_role;

#define WP_TRACE_TEAM_NAME "omp parallel"
#define WP_TRACE_IDLE_NAME "omp idle"
