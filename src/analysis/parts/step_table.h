/* The jobs of one command, which are the steps of its script. */
#pragma once

#include "analysis/parts/whole.h"
#include "base/array.h"
#include "model/ladder.h"

typedef struct {
    int number; /* its results are in DIR/job-NUMBER */
    const char *command, *step_id;
    bool is_damaged; /* nothing below is known */
    int64_t ranks, nodes;
    bool complete;
    wp_whole whole;
    /* Each is NAN if it is not known. The first is of MPI alone if OpenMP was not observed. */
    double parallel_efficiency, profiled_seconds, lost_seconds, lost_joules;
    bool openmp_unobserved;
    wp_cause largest_loss;             /* WP_CAUSE_COUNT if there is none to blame */
    bool is_standstill, waits_for_cpu; /* either is blamed in place of a cause */
} wp_step_row;

typedef struct {
    WP_ARRAY(wp_step_row) rows;
    int other_runs, first_other_run; /* jobs in the same directory that are no steps of it */
} wp_step_table;
