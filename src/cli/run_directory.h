/* The results directory of `wattpath run`: which it is, and who has to give it up again. */
#pragma once

#include "launch/batch_job.h"
#include "settings/settings.h"

typedef struct {
    char **command;
    wp_settings *settings; /* its `output` becomes the directory */
    bool is_inner;         /* it descends from another `wattpath run` */
    bool is_task;          /* of a step in which each task measures itself, unless MPI starts */
    bool is_reserved;      /* by this process, alone or with the other tasks */
    bool made_directory;
} wp_run_request;

/* Outside a batch job, this may refuse the run. It sets variables. */
void wp_choose_directory(wp_run_request *asked);

/* The part of that for a batch job. */
void wp_reserve_directory(wp_run_request *asked, const wp_batch_job *job);

/* Where neither has given one. */
void wp_make_default_directory(wp_run_request *asked);

void wp_leave_directory(const wp_run_request *asked, bool has_run);
