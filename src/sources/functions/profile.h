/* The function profile of this process: what all its threads share. */
#pragma once

#include "os/signals.h"
#include "sources/functions/function_ledger.h"

typedef void wp_function_hook(void *function, void *call_site);

typedef struct {
    _Atomic enum { WP_PROFILE_UNSTARTED, WP_PROFILE_STARTING, WP_PROFILE_ON, WP_PROFILE_OFF } stage;
    /* The hooks of a tool that the program has brought along. It gets every call, and we none. */
    wp_function_hook *foreign_enter, *foreign_exit;
    wp_segment *segment;
    pid_t process; /* whose segment that is */
    wp_policy policy;
    bool traces;
} wp_profile_state;

extern wp_profile_state wp_profile;

/* Zeroed memory in the segment, or NULL. */
void *wp_profile_allocate(size_t size);

/* Around work that needs memory, with signals blocked. After one failure none begins any more. */
bool wp_profile_begin_growth(wp_signal_block *block);
bool wp_profile_end_growth(const wp_signal_block *block, bool has_succeeded);

WP_INLINE wp_offset wp_profile_offset(const void *place)
{
    return (wp_offset)((const char *)place - (const char *)wp_profile.segment);
}

WP_INLINE wp_function *wp_function_of(const wp_function_tally *tally)
{
    return (wp_function *)((char *)wp_profile.segment + tally->function);
}
