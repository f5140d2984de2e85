/* The data of a flame graph: as much of a tree of call stacks as a page has room for. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* Of one run. JSON's null for a run without stacks. NULL is want of memory. */
json_t *wp_flame_data(const wp_profile *profile);

enum { WP_FLAME_FIGURE_LIMIT = 8 };

typedef struct {
    size_t caller; /* an index below its own, or WP_NO_CALLER */
    const void *function;
    double figures[WP_FLAME_FIGURE_LIMIT]; /* with all that it calls; NAN if one is not known */
} wp_flame_node;

typedef struct {
    const wp_flame_node *nodes;
    size_t count, figure_count;
    size_t width_count; /* the first figures can be a bar's width, and no callee's is larger */
    json_t *(*describe)(const void *function); /* [name, label, module, file, is a stand-in] */
    size_t byte_limit;
} wp_flame_tree;

/* Of any tree. NULL is want of memory. */
json_t *wp_flame_tree_data(const wp_flame_tree *tree);
