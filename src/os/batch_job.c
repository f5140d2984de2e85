#include "os/batch_job.h"

#include "base/files.h"
#include "base/scoped.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COPY(field, variable) copy_variable(field, sizeof(field), variable)

/* The steps that Slurm makes by itself have these numbers. */
#define INTERACTIVE_STEP INT64_C(0xfffffffa)
#define BATCH_STEP INT64_C(0xfffffffb)
#define EXTERN_STEP INT64_C(0xfffffffc)

static bool copy_variable(char *field, size_t size, const char *variable)
{
    const char *text = getenv(variable);
    wp_copy_text(field, size, text ? text : "");
    return *field;
}

static int64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    int64_t number;
    return text && wp_parse_integer(text, &number) ? number : -1;
}

/*
 * A job that was submitted from within a step inherits that step's variables, and its script looks
 * like task 0. Only the title of the daemon that has started it tells: "slurmstepd: [812.batch]".
 */
static bool has_inherited_step(void)
{
    WP_KEEP_ERRNO;
    char text[1024];
    long long task = number_in("SLURM_TASK_PID");
    return number_in("SLURM_PROCID") == 0 && task > 0 &&
           wp_read_text(text, sizeof text, "/proc/%lld/status", task) &&
           wp_read_text(text, sizeof text, "/proc/%lld/cmdline",
                        (long long)wp_number_after(text, "\nPPid:")) &&
           strncmp(text, "slurmstepd", strlen("slurmstepd")) == 0 && strstr(text, ".batch");
}

bool wp_is_in_srun_step(void)
{
    return number_in("SLURM_STEP_NUM_TASKS") > 0 && number_in("SLURM_STEP_ID") < INTERACTIVE_STEP &&
           !has_inherited_step();
}

static void name_slurm_step(wp_batch_job *job)
{
    int64_t step = number_in("SLURM_STEP_ID");
    /* The shell of salloc is on no node, and in no step. */
    bool is_batch =
        step < 0 ? getenv("SLURMD_NODENAME") != NULL : step == BATCH_STEP || has_inherited_step();
    const char *name = is_batch                   ? "batch"
                       : step == EXTERN_STEP      ? "extern"
                       : step == INTERACTIVE_STEP ? "interactive"
                                                  : NULL;
    if (name)
        wp_copy_text(job->step_id, sizeof job->step_id, name);
    else if (step >= 0)
        COPY(job->step_id, "SLURM_STEP_ID");
}

static bool find_slurm_job(wp_batch_job *job)
{
    if (!COPY(job->job_id, "SLURM_JOB_ID"))
        return false;
    name_slurm_step(job);
    COPY(job->array_job_id, "SLURM_ARRAY_JOB_ID");
    COPY(job->array_task_id, "SLURM_ARRAY_TASK_ID");
    COPY(job->account, "SLURM_JOB_ACCOUNT");
    job->submit_directory = getenv("SLURM_SUBMIT_DIR");
    return true;
}

/* PBS and Torque both call task 3 of the array "812[].server" "812[3].server". */
static bool find_pbs_job(wp_batch_job *job)
{
    if (!COPY(job->job_id, "PBS_JOBID"))
        return false;
    const char *open = strchr(job->job_id, '['), *close = open ? strchr(open, ']') : NULL;
    if (close) {
        snprintf(job->array_job_id, sizeof job->array_job_id, "%.*s%s",
                 (int)(open + 1 - job->job_id), job->job_id, close);
        wp_copy_text(job->array_task_id, WP_MIN(sizeof job->array_task_id, (size_t)(close - open)),
                     open + 1);
    }
    COPY(job->account, "PBS_ACCOUNT");
    job->submit_directory = getenv("PBS_O_WORKDIR");
    return true;
}

/* The tasks of an array share the job's number, and a job in no array has the index 0. */
static bool find_lsf_job(wp_batch_job *job)
{
    if (!COPY(job->job_id, "LSB_JOBID"))
        return false;
    if (number_in("LSB_JOBINDEX") > 0) {
        COPY(job->array_job_id, "LSB_JOBID");
        COPY(job->array_task_id, "LSB_JOBINDEX");
        snprintf(job->job_id, sizeof job->job_id, "%.100s[%s]", job->array_job_id,
                 job->array_task_id);
    }
    COPY(job->account, "LSB_PROJECT_NAME");
    job->submit_directory = getenv("LS_SUBCWD");
    return true;
}

bool wp_batch_job_find(wp_batch_job *job)
{
    /* Slurm comes first, since it can set PBS's variables for old scripts. */
    static const struct {
        const char *name;
        bool (*find)(wp_batch_job *job);
    } schedulers[] = {{"Slurm", find_slurm_job}, {"PBS", find_pbs_job}, {"LSF", find_lsf_job}};
    *job = (wp_batch_job){0};
    for (size_t i = 0; !*job->scheduler && i < WP_COUNT_OF(schedulers); i++)
        if (schedulers[i].find(job))
            wp_copy_text(job->scheduler, sizeof job->scheduler, schedulers[i].name);
    return *job->scheduler;
}
