/*
 * Turns the tree of addresses into the profile's tree of functions, without its figures. A worker's
 * stacks go under the calls that began its parallel region, so a frame may have several nodes.
 */
#pragma once

#include "analysis/summary.h"

typedef struct {
    size_t node;  /* which gets the frame's own time */
    size_t base;  /* which its callees go under, unless they are more of a runtime */
    double share; /* of the frame's time */
} wp_placement;

typedef enum { WP_BEFORE_PROGRAM, WP_IN_PROGRAM, WP_IN_RUNTIME } wp_stack_stage;

/* What holds for a frame, given its callers. */
typedef struct {
    size_t first, count; /* in wp_layout.placements */
    wp_stack_stage stage;
    bool is_worker, is_uncounted, is_cut;
    bool is_in_team;   /* within a parallel region */
    bool awaits_graft; /* a worker that has yet to reach the program's code */
    uint64_t body;     /* tells which parallel region or task it is the body of; or 0 */
    double inclusive_seconds;
    size_t true_scopes; /* how many of its place's really hold it; 0 for all */
} wp_frame_layout;

/* A frame is on this line of the function. Of a frame's several, the innermost comes last. */
typedef struct {
    size_t frame;
    const wp_hotspot *function;
    const wp_scope_record *scope;
} wp_frame_line;

/* All zeros is empty. */
typedef struct {
    wp_frame_layout *frames; /* one for each of wp_frame_tree.frames */
    WP_ARRAY(wp_placement) placements;
    WP_ARRAY(wp_frame_line) lines;
    double apportioned_seconds; /* of workers, in bodies that have several callers */
    size_t stackless;           /* the node for time without a stack */
} wp_layout;

/* Adds the functions and the nodes to the summary's profile. False for want of memory. */
bool wp_lay_out_tree(wp_summary *summary, wp_layout *layout);

void wp_layout_release(wp_layout *layout);
