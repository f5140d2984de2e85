/* When results are saved while a run goes on. Nodes that start together keep the same schedule. */
#pragma once

#include "base/compiler.h"

typedef struct {
    int64_t number;  /* the same on all nodes for a moment of the schedule; otherwise 0 */
    int64_t next_ns; /* until the next of those; 0 if there is no schedule */
    bool is_urgent;  /* somebody is waiting for it */
    bool is_early;   /* one of the few before the first whole interval */
} wp_checkpoint;

/* It counts the ticks of a periodic thread, so that no node drifts from the others. */
typedef struct {
    int64_t tick_ns; /* at most a second */
    int64_t start_ns, ticks_apart, due_tick;
} wp_schedule;

/* It starts now. With an interval of 0, no save is ever due. */
wp_schedule wp_schedule_start(int64_t interval_ns);

/* At each tick. A save is due if the result has a number. */
wp_checkpoint wp_schedule_plan(wp_schedule *schedule, bool is_urgent);
