/*
 * A Slurm step of several tasks without MPI. Each task has a `wattpath run` that measures it and
 * saves it as one rank, in a node's file of its own. No task waits for another.
 */
#pragma once

#include "format/results/directory.h"

typedef struct {
    int rank, size, local_size;
    wp_directory directory;
    char own_directory[PATH_MAX]; /* for a job that the task has by itself, as with OpenMP */
    bool was_last;                /* it has saved the last file, and finished the run */

    /* Private. */
    int local_rank, siblings;
    int presence; /* the descriptor of its lock */
    int64_t first_byte;
} wp_step_task;

/* Whether this is such a task, as far as can be told before the command runs. */
bool wp_step_measures_tasks(char *const *command);

/* Before the command's process is made, as it sets variables. The directory is reserved. */
void wp_step_task_begin(wp_step_task *task, const char *directory);

/* How many other tasks have run on this node since the last call. */
int wp_step_task_siblings(wp_step_task *task);

/* After the command. False if it has had an MPI job after all, which has measured itself. */
bool wp_step_task_end(wp_step_task *task);

bool wp_step_task_save(wp_step_task *task, const wp_writer *file, wp_run_record *run,
                       wp_error *error);
