/* The function profile of this process: when it starts, and what all its threads share. */
#pragma once

#include "job/source.h"
#include "sources/functions/function_ledger.h"

#include <signal.h>

typedef void wp_function_hook(void *function, void *call_site);

typedef struct {
    _Atomic enum { WP_PROFILE_UNSTARTED, WP_PROFILE_STARTING, WP_PROFILE_ON, WP_PROFILE_OFF } stage;
    /* The hooks of a tool that the program has brought along. It gets every call, and we none. */
    wp_function_hook *foreign_enter, *foreign_exit;
    wp_segment *segment;
    wp_policy policy;
    bool traces;
} wp_profile_state;

extern wp_profile_state wp_profile;
extern const wp_source wp_functions_source;

/* Hooks do nothing until this is called. It calls `start_job` `at_once`, or else the next hook. */
void wp_profile_allow(void (*start_job)(void), bool at_once);

/* Starts it if it can. Whether it is on. */
bool wp_profile_start(void);

/* Zeroed memory in the segment, or NULL. */
void *wp_profile_allocate(size_t size);

WP_INLINE wp_offset wp_profile_offset(const void *place)
{
    return (wp_offset)((const char *)place - (const char *)wp_profile.segment);
}

WP_INLINE wp_function *wp_function_of(const wp_function_tally *tally)
{
    return (wp_function *)((char *)wp_profile.segment + tally->function);
}

/* For work under a lock: no signal handler and no cancellation comes between, and errno is kept. */
typedef struct {
    sigset_t signals;
    int cancellation, saved_errno;
} wp_signal_block;

void wp_block_signals(wp_signal_block *block);
void wp_restore_signals(const wp_signal_block *block);
