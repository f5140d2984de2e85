/* The function profile, from the hooks of -finstrument-functions. */
#pragma once

#include "job/source.h"

extern const wp_source wp_functions_source;

/* Hooks do nothing until this is called. It calls `start_job` `at_once`, or else the next hook. */
void wp_profile_allow(void (*start_job)(void), bool at_once);

/* Starts it if it can. Whether it is on. */
bool wp_profile_start(void);

/* A forked child shares the segment with its parent, whose profile it is. */
void wp_profile_stop_in_child(void);
