#include "launch/batch_job.h"

#include "base/files.h"
#include "base/scoped.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* The title of the nearest of Slurm's daemons among the ancestors: "slurmstepd: [812.batch]". */
static bool read_daemon_title(char *title, size_t size)
{
    enum { MOST_ANCESTORS = 32 };
    char status[1024];
    long long process = getppid();
    for (int i = 0; i < MOST_ANCESTORS && wp_read_text(title, size, "/proc/%lld/cmdline", process);
         i++) {
        if (strncmp(title, "slurmstepd", strlen("slurmstepd")) == 0)
            return true;
        if (!wp_read_text(status, sizeof status, "/proc/%lld/status", process))
            break;
        process = wp_number_after(status, "\nPPid:");
    }
    return false;
}

/*
 * A job that was submitted from within a step inherits that step's variables, so that its script
 * looks like task 0.
 */
static bool has_inherited_step(void)
{
    WP_KEEP_ERRNO;
    char title[128], of_script[64];
    snprintf(of_script, sizeof of_script, "[%lld.batch]", (long long)number_in("SLURM_JOB_ID"));
    return number_in("SLURM_PROCID") == 0 && read_daemon_title(title, sizeof title) &&
           strstr(title, of_script);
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
