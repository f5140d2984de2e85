/* One row of a list: a results directory, with the later steps that its total covers. */
#pragma once

#include "analysis/jobs/search.h"
#include "analysis/jobs/tally.h"

#include <pthread.h>

/* The texts of all rows, which several threads may add to. All zeros is empty. */
typedef struct {
    pthread_mutex_t lock;
    wp_names names;
    wp_map users_by_id;
} wp_run_texts;

typedef struct {
    const char *program;
    uint64_t folder_key;
    wp_tally tally;
} wp_listed_step;

/* Each text is valid UTF-8, is kept in a wp_run_texts, and is empty if it is not known. */
typedef struct {
    const char *directory, *problem; /* the second only if it is damaged */
    const char *user, *account, *program;
    const char *scheduler, *job_id, *step_id, *array_job_id, *array_task_id;
    bool user_is_file_owner; /* the results name none */
    int64_t started_unix_s;  /* 0 if it is not known, like the next two */
    int64_t ranks, nodes;    /* the most of any step */
    uint64_t run_id;
    wp_tally tally;
    size_t step_count;
    wp_listed_step *steps; /* only if there are several; their totals add up to the row's */
} wp_listed_run;

/* Whatever is wrong with the folder becomes the row's `problem`. False for want of memory. */
bool wp_listed_run_read(wp_listed_run *run, const wp_found_folder *folder, wp_run_texts *texts);

/* Adds the losses in the profile of one of its tasks, whose joules the row has already. */
void wp_listed_run_absorb(wp_listed_run *run, const wp_listed_run *task);

void wp_run_texts_release(wp_run_texts *texts);
