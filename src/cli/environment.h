/* The environment that makes a program, and every rank that it launches, load the library. */
#pragma once

#include "base/log.h"

/* Puts libwattpath.so in front of LD_PRELOAD. */
bool wp_preload_library(wp_error *error);

/*
 * Asks Open MPI to pass on the settings, and whatever has changed since `before`, a copy of the
 * environment that it frees.
 */
bool wp_forward_to_other_hosts(char **before, wp_error *error);
