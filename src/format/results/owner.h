/* Who has started a run, and as which batch job. */
#pragma once

#include "format/results/record.h"
#include "launch/batch_job.h"
#include "launch/user.h"

typedef struct {
    char user[WP_USER_NAME_SIZE];
    wp_batch_job job;
} wp_run_owner;

/* Fills in those fields of `run`, whose texts then lie in `owner`. */
void wp_run_find_owner(wp_run_record *run, wp_run_owner *owner);
