/* Who has started a run, and as which batch job. */
#pragma once

#include "format/results/record.h"
#include "launch/batch_job.h"

typedef struct {
    char user[128];
    wp_batch_job job;
} wp_run_owner;

/*
 * Fills in those fields of `run`, whose texts then lie in `owner`. It asks no name service, which
 * could hang. A user whose name cannot be told without one goes by number.
 */
void wp_run_find_owner(wp_run_record *run, wp_run_owner *owner);
