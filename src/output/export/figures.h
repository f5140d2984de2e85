/* Numbers for the exports. printf would take most of their time. */
#pragma once

#include "format/trace/records.h"

#include <math.h>

enum { WP_DIGITS_SIZE = 21 };

/* Writes `before` and the digits, and gives their end. */
static inline char *wp_add_digits(char *text, char before, uint64_t number, int least_digits)
{
    int count = 0;
    for (uint64_t bound = 1; count < 20 && number >= bound; bound *= 10)
        count++;
    count = WP_MAX(count, least_digits);
    *text = before;
    for (int i = count; i > 0; i--, number /= 10)
        text[i] = (char)('0' + number % 10);
    return text + 1 + count;
}

/* In the metric's unit. */
static inline double wp_sample_real(const wp_trace_metric_info *metric, wp_trace_value value)
{
    double real = value.real;
    if (metric->type != WP_TRACE_DOUBLE)
        real = metric->type == WP_TRACE_INT64 ? (double)value.integer : (double)value.bits;
    return metric->base && metric->exponent ? real * pow(metric->base, metric->exponent) : real;
}
