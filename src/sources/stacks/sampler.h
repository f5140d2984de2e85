/* The sampling of this process: one session at a time. */
#pragma once

#include "base/log.h"
#include "sampling/session.h"
#include "settings/settings.h"

/*
 * Ends any session, and starts the collector of the next. That takes a while, which other work can
 * hide. Without MPI there may be no job to save the session, so it lies where `wattpath run` can.
 */
void wp_sampler_prepare(bool has_mpi);

/*
 * Samples the calling thread, and those that start or take a slot. It prepares first if need be.
 * `ledger` is NULL where there is no job. Gives the session's segment, or NULL.
 */
wp_segment *wp_sampler_start(const wp_settings *settings, wp_segment *ledger, wp_error *error);

void wp_sampler_end(void);

/* The program is about to restrict its system calls, so its threads make no more for us. */
void wp_sampler_confine(void);

/* As a program starts. If it is the command of `wattpath run`, that may want its stacks. */
void wp_sampler_start_for_command(bool (*is_wanted)(void));
