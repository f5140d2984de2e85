/*
 * A job's part of the energy of cores that it may share with others. Each core weighs 1 for being
 * there, and 2 more while it is busy. The first goes to those who hold the core, and the second by
 * CPU time. All jobs use these weights, so their parts cannot add up to more than the whole.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WP_MAX_WEIGHED_PACKAGES = 64 };

/* One core, over a stretch of time. */
typedef struct {
    int package;
    bool is_allocated; /* to this job */
    double busy;       /* the CPUs' worth of time that all programs had on its hardware threads */
    double rivals;     /* the sum of the `density` of the other measured jobs that hold it */
} wp_core_load;

/* The job, over the same time. */
typedef struct {
    double seconds;
    double busy;    /* its own CPUs' worth of time */
    double density; /* the cores that it has a use for, over those of its allocation; above 0 */
    double quota;   /* the part of each allocated core that is its own at most */
    const double *threads; /* how many it has on each package; NULL if that is not known */
    /* Other tasks that meter themselves, and divide `density` and `quota` evenly with this one. */
    int siblings;
} wp_job_load;

/* By package. */
typedef struct {
    double own[WP_MAX_WEIGHED_PACKAGES], all[WP_MAX_WEIGHED_PACKAGES];
    double held_cores; /* whose idle power is the job's */
} wp_weights;

/* Whether others were busier in the job's allocation than the system's own daemons are. */
bool wp_has_company(const wp_core_load *cores, size_t count, const wp_job_load *job);

bool wp_has_rivals(const wp_core_load *cores, size_t count);

void wp_weigh(const wp_core_load *cores, size_t count, const wp_job_load *job, wp_weights *weights);

/* The job's part of a counter of these packages, one bit each. 0 if they have no core. */
double wp_weights_part(const wp_weights *weights, uint64_t packages);

/* Whether `charged` falls short of `seen` by more than rounding and the system's own use. */
static inline bool wp_is_only_a_part(double charged, double seen)
{
    return charged < 0.999 * seen;
}
