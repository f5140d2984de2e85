/* Squares a rank's samples with its useful time, which is known exactly. */
#pragma once

#include "base/compiler.h"

/* Of the threads that count, while they were sampled and measured. */
typedef struct {
    double life_ns;                           /* from their start to their end */
    double run_ns, queued_ns;                 /* on a CPU, and waiting for one */
    double all_ns;                            /* in samples of the CPU's time, useful or not */
    double computing_ns;                      /* the useful ones of those, outside the kernel */
    double system_ns;                         /* and inside it */
    double calls_system_ns, calls_blocked_ns; /* in samples of the calls that are timed */
    double tails_ns;  /* expected between each thread's last sample and its end */
    double missed_ns; /* in samples that were lost, and in the tails of ended threads */
} wp_sampled_time;

typedef struct {
    double computing_scale, other_scale;        /* for the samples */
    double system_ns, blocked_ns, unsampled_ns; /* useful time without a stack */
} wp_time_fit;

/* `is_partial` says that some useful time had no sampler. The parts add up to `useful_ns`. */
wp_time_fit wp_fit_samples(const wp_sampled_time *sampled, double useful_ns, bool is_partial);

/* The useful time in which the threads were neither on a CPU nor ready for one. */
double wp_useful_sleep_ns(const wp_sampled_time *sampled, const wp_time_fit *fit);

static inline double wp_fit_scale(const wp_time_fit *fit, bool is_computing)
{
    return is_computing ? fit->computing_scale : fit->other_scale;
}
