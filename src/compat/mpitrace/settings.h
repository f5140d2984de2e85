/* mpitrace's settings. The command links these too, so they use nothing else of this folder. */
#pragma once

#include "settings/settings.h"

/* The lists stay text here, as only the job knows its ranks and calls. */
typedef struct {
    bool profile, add_timestamp, save_all;
    bool by_call_site, by_call_stack, by_communicator;
    bool send_pattern, translate_ranks;
    bool trace_from_start, trace_markers, trace_all_ranks;
    bool traceback_abort, traceback_errors;
    int64_t profile_begin_ns, profile_end_ns, trace_begin_ns, trace_end_ns;
    int64_t trace_bytes, trace_min_rank, trace_max_rank, traceback_level;
    char directory[PATH_MAX];
    char save_list[4096];
    char barrier_list[512], untraced_list[1024];
} wp_mpitrace_settings;

/* Rank 0's, once the job is open. */
extern wp_mpitrace_settings wp_mpitrace;
extern const wp_setting_group wp_mpitrace_setting_group;
