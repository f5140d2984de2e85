/* The stacks of a command without a job. It samples itself, into the supervisor's memory. */
#pragma once

#include "energy/meter.h"
#include "format/results/writer.h"
#include "os/segment.h"

/* Before the command's process is made, as it sets a variable. NULL if none are wanted. */
wp_segment *wp_outside_stacks_open(const wp_settings *settings);

/* These do nothing for NULL. The first comes before the command starts. */
void wp_outside_stacks_start(wp_segment *stacks, pid_t command, bool is_launcher);
void wp_outside_stacks_sample(wp_segment *stacks, const wp_meter *meter);

typedef struct {
    int64_t ended_ns, elapsed_ns; /* the first is as wp_monotonic_ns */
    int64_t cpu_ns;               /* with its descendants */
    double joules;
    const wp_meter *meter; /* may be NULL */
} wp_command_totals;

/* Once the command has ended, after its rank's record. Where it has none, a note says why. */
void wp_outside_stacks_write(wp_segment *stacks, wp_writer *writer,
                             const wp_command_totals *totals);
