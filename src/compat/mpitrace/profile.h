/* One rank's text profile: when it counts, and which ranks save theirs. It takes no lock. */
#pragma once

#include "compat/mpitrace/plan.h"

void wp_text_profile_start(const wp_job *job, const wp_mpitrace_plan *plan, int64_t origin_ns);

/* These give whether the profile counts now. */
bool wp_text_profile_add(int routine, const wp_event *event);
bool wp_text_profile_counts(void);

/* The same for a profile with no window, stacks or communicators. */
void wp_text_profile_count(wp_call_id call, uint64_t bytes, int64_t time_ns);

void wp_text_profile_control(int level, int64_t clock_ns);
void wp_text_profile_stop(int64_t clock_ns);

/* Collective. Gives whether this rank is one of those that save a profile, if any is wanted. */
bool wp_text_profile_finish(const wp_group *world);
