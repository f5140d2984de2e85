/* The call stacks of two runs as one tree, with their waiting as one more branch. */
#pragma once

#include "analysis/changes/changes.h"

typedef struct {
    size_t caller;    /* an index below its own, or WP_NO_CALLER */
    wp_change change; /* with all that it calls */
    /* All clear changes in it, up or down. It is at least the sum of its callees'. */
    double moved[WP_COST_UNITS];

    /* Private. */
    wp_change own;
} wp_changed_frame;

/* The caller frees the items. */
typedef WP_ARRAY(wp_changed_frame) wp_changed_frames;

/* For changes whose functions are known. False for want of memory. */
bool wp_find_changed_frames(const wp_changes *changes, wp_changed_frames *frames);
