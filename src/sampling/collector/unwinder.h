/* Unwinds copies of a process's stacks with libdw, from the files of its program and libraries. */
#pragma once

#include "sampling/session.h"

enum { WP_STACK_DEPTH = 256 };

typedef struct {
    wp_offset file; /* 0 for a WP_FRAME_* */
    uint64_t address;
} wp_code_point;

/* The innermost frame comes first. wattpath's own are left out. */
typedef struct {
    wp_code_point frames[WP_STACK_DEPTH];
    size_t count;
    bool is_cut, is_in_timed_call, is_own_work;
} wp_unwound;

bool wp_unwinder_open(wp_segment *segment, wp_session *session);

/* By the libraries that were there at that time. `callee` is one more frame, unless it is 0. */
void wp_unwind(const wp_stack_view *stack, uint64_t callee, int64_t time_ns, wp_unwound *result);
