/* The job of Slurm, PBS or LSF that a process is in. */
#pragma once

#include <stdbool.h>

/* Each is empty where it does not apply, or the scheduler does not say. */
typedef struct {
    char scheduler[8]; /* "Slurm", "PBS" or "LSF" */
    char job_id[128];
    char step_id[16]; /* as sacct has it: a number, "batch", "extern" or "interactive" */
    char array_job_id[128], array_task_id[16];
    char account[128];
    const char *submit_directory; /* may be NULL */
} wp_batch_job;

/* False outside a job. */
bool wp_batch_job_find(wp_batch_job *job);

/* Whether Slurm's variables describe a step that srun has started, and this process is in. */
bool wp_is_in_srun_step(void);
