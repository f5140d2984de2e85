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
/* The first is for a command that has no results of its own, and the second for one that has. */
bool wp_outside_meter_save(const wp_outside_meter *outside, const wp_supervisor *ended,
                           char *const *command, wp_error *error);
bool wp_outside_meter_save_beside_jobs(const wp_outside_meter *outside, const char *program,
                                       wp_error *error);
void wp_outside_meter_release(wp_outside_meter *outside);
