/* Whether all of a process's OpenMP is observed, and if not, why. */
#pragma once

#include "base/log.h"
#include "code/modules.h"

typedef struct {
    atomic_bool has_ompt;        /* a runtime reports through OMPT */
    atomic_bool has_gomp_team;   /* a region of libgomp's has been observed */
    atomic_bool has_missed_team; /* one has not, for want of memory or of room for its runtime */
    atomic_int tool_requests;    /* calls of ompt_start_tool */
} wp_coverage;

extern wp_coverage wp_openmp_coverage;

/* Whether some module calls libgomp through an entry point that wattpath does not know. */
bool wp_find_unknown_entry(const wp_modules *modules, wp_error *reason);

/* Whether a copy of libgomp has been linked into some module, out of wattpath's reach. */
bool wp_has_static_libgomp(void);

/* Whether some of the process's OpenMP seems to have run unobserved. The reason may stay empty. */
bool wp_openmp_is_missed(wp_error *reason);
