/*
 * The results directory of a launch inside a batch job, where a refusal would waste the job. One
 * that is taken or cannot be written gives way to a name that ends in the job's number. A file in
 * the directory names the launch that has it, so its ranks agree without talking to each other.
 */
#pragma once

#include "base/log.h"
#include "launch/batch_job.h"

#include <limits.h>

typedef enum {
    WP_RESERVES_ALONE,
    WP_RESERVES_JOINTLY,   /* with the other tasks of its step: whichever comes first */
    WP_FOLLOWS_RESERVATION /* it writes nothing, as its node need not see the directory */
} wp_reserver;

typedef struct {
    char path[PATH_MAX];
    bool is_new;      /* this process has made the directory */
    wp_error warning; /* empty if there is nothing to tell */
} wp_reservation;

/* `wanted` is absolute, or empty for the default name. False if no place will do. */
bool wp_reserve(wp_reservation *taken, const char *wanted, const char *program,
                const wp_batch_job *job, wp_reserver role);

/* Once results hold the directory. True for only one of the processes that call it. */
bool wp_reservation_end(const char *directory);
