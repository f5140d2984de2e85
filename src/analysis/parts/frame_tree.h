/* The sampled call stacks of all nodes as one tree, by address. */
#pragma once

#include "analysis/parts/places.h"

#define WP_NO_FRAME SIZE_MAX

typedef struct {
    size_t caller;         /* an index below its own, or WP_NO_FRAME */
    const wp_place *place; /* NULL for a stand-in */
    int stand_in;          /* WP_FRAME_* */
    int kind;              /* WP_TIME_* */
    double seconds, joules;
} wp_frame;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_frame) frames;
    wp_places code;
    WP_ARRAY(wp_module_record) node_modules; /* of the node that is being read */

    /* Private. */
    WP_ARRAY(size_t) node_frames;
    wp_map by_key;
} wp_frame_tree;

/* Each node numbers its modules and frames afresh. */
void wp_frame_tree_begin_node(wp_frame_tree *stacks);

/* A failure that leaves `error` alone is want of memory. */
bool wp_frame_tree_add(wp_frame_tree *stacks, const wp_frame_record *record, wp_error *error);

/* The index of the node's frame with that number. Number 0 gives WP_NO_FRAME. */
bool wp_frame_tree_find(const wp_frame_tree *stacks, int64_t number, size_t *index,
                        wp_error *error);

void wp_frame_tree_release(wp_frame_tree *stacks);
