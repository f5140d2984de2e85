/* Where in the tree the ranks' first threads have run some code, and for how long. */
#pragma once

#include "base/array.h"
#include "base/compiler.h"

typedef struct {
    uint64_t code; /* any key */
    size_t node;
    double weight;
} wp_context;

typedef WP_ARRAY(wp_context) wp_contexts;

/*
 * Once all are added. Leaves each code its few heaviest nodes, each once, with weights that sum
 * to 1.
 */
void wp_contexts_finish(wp_contexts *contexts);

/* After that: the first context of the code, and how many it has. */
const wp_context *wp_contexts_find(const wp_contexts *contexts, uint64_t code, size_t *count);
