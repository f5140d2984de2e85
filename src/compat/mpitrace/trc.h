/* The .trc file: the calls of some ranks, until their buffers are full. It takes no lock. */
#pragma once

#include "compat/mpitrace/plan.h"

void wp_trc_start(const wp_job *job, const wp_mpitrace_plan *plan, int64_t origin_ns);

/* Whether wp_trc_add may have anything to do. */
extern bool wp_trc_is_on;

void wp_trc_add(int routine, const wp_event *event);
void wp_trc_control(int level);

/* Collective. */
void wp_trc_finish(const wp_group *world);
