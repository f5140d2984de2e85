/* Writes mpitrace's files and tracebacks, if the job uses MPI and its settings ask for any. */
#pragma once

#include "runtime/observer.h"

extern const wp_observer wp_mpitrace_observer;
