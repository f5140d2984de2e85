/* Writes mpitrace's files and tracebacks, if the job uses MPI and its settings ask for any. */
#pragma once

#include "job/source.h"

extern const wp_source wp_mpitrace_source;
