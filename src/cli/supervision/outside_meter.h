/* Time and energy as the supervisor sees them, for all of a command that no job measures. */
#pragma once

#include "cli/supervision/command_course.h"
#include "cli/supervision/step_tasks.h"
#include "cli/supervision/supervisor.h"
#include "metrics/host.h"
#include "os/segment.h"

typedef struct {
    const wp_settings *settings;
    wp_step_task *task; /* NULL unless each task of a step has such a meter */
    char node_name[256];
    pid_t pid;
    int64_t started_unix_s, started_ns, elapsed_ns;
    wp_meter *meter; /* NULL if energy is not measured */
    wp_periodic_thread sampler;
    pthread_mutex_t lock;       /* held for each sample */
    wp_activity_thread program; /* all its processes and threads, as one */
    int64_t next_look_ns;
    wp_cpus allowed;
    int64_t cpu_so_far_ns, cpu_ns;
    wp_command_course course;
    bool has_own_job; /* the command has results of its own */
    bool hosts;
    wp_metric_host host;
    wp_error note;
    wp_segment *slurm; /* see energy/slurm/total.h */
    wp_error slurm_note;
    wp_segment *stacks; /* see outside_stacks.h */
} wp_outside_meter;

/* `settings` and `task` must outlive the meter, which must not move. */
void wp_outside_meter_start(wp_outside_meter *outside, const wp_settings *settings,
                            wp_step_task *task, const char *command, pid_t pid, wp_segment *stacks);
void wp_outside_meter_stop(wp_outside_meter *outside, const wp_supervisor *ended);
/* How many more times the command has called srun than it has had jobs. */
int wp_count_unseen_steps(const char *directory);
/* Whether the command has had a job of its own so far; in a task, one with MPI. */
bool wp_outside_meter_finds_job(const wp_outside_meter *outside);
/* As wp_meter_finish_copy, while the command runs. Hold the lock for as long as it is read. */
wp_meter *wp_outside_meter_so_far(wp_outside_meter *outside);
void wp_outside_meter_release(wp_outside_meter *outside);

static inline int wp_outside_rank(const wp_outside_meter *outside)
{
    return outside->task ? outside->task->rank : 0;
}
