/* The time that threads waited for a CPU: whether it is the largest loss, and what caused it. */
#pragma once

#include "base/array.h"
#include "format/results/record.h"

typedef enum {
    WP_CPUS_SHARED,    /* the job has more threads there than CPUs */
    WP_CPUS_QUOTA,     /* its control group was held back */
    WP_CPUS_UNCOUNTED, /* threads of the program that do not count had them */
    WP_CPUS_OTHERS,    /* other processes had them */
    WP_CPUS_UNBOUND    /* none of those: the kernel put threads together */
} wp_cpu_wait_cause;

typedef struct {
    size_t node;
    wp_shared_cpus_record record;
} wp_shared_cpus;

typedef struct {
    WP_ARRAY(wp_shared_cpus) shared; /* once finished, only those that matter, the worst first */

    /* The rest is set by wp_judge_cpu_wait. */
    bool is_known;
    double seconds;
    double most_seconds; /* of one thread */
    size_t worst_rank;   /* which has that thread; an index into wp_summary.ranks */
    bool is_notable, is_largest_loss;
    wp_cpu_wait_cause cause; /* only if it is notable */
} wp_cpu_wait;
