/* Numbers for the exports. printf would take most of their time. */
#pragma once

#include "report/trace_records.h"

#include <math.h>
#include <stdio.h>

static inline void wp_put_digits(FILE *stream, char before, uint64_t number, int least_digits)
{
    char digits[20];
    int count = 0;
    for (; number || count < least_digits; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    putc_unlocked(before, stream);
    while (count > 0)
        putc_unlocked(digits[--count], stream);
}

/* In the metric's unit. */
static inline double wp_sample_real(const wp_trace_metric_info *metric, wp_trace_value value)
{
    double real = value.real;
    if (metric->type != WP_TRACE_DOUBLE)
        real = metric->type == WP_TRACE_INT64 ? (double)value.integer : (double)value.bits;
    return metric->base && metric->exponent ? real * pow(metric->base, metric->exponent) : real;
}
