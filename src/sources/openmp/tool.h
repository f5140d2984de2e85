/* The OpenMP source, as the library that holds it sees it. */
#pragma once

#include "job/source.h"

extern const wp_source wp_openmp_source;

struct ompt_start_tool_result_t;

/* What ompt_start_tool returns to take part. NULL if wattpath was built without OMPT. */
struct ompt_start_tool_result_t *wp_openmp_tool(void);

/* Whether the settings ask for anything that needs OpenMP's events. */
bool wp_openmp_is_wanted(void);

/* Whether they do, but ask to leave libgomp unobserved. */
bool wp_openmp_keeps_libgomp(void);

/* Carries out a command of omp_control_tool. False if it means nothing here. */
bool wp_openmp_control(uint64_t command);
