/* The names of a trace, each numbered and prepared once. All zeros is empty. */
#pragma once

#include "base/array.h"
#include "base/map.h"

typedef struct {
    uint32_t number; /* in the order of first use */
    int kind;        /* for the caller; equal names of different kinds are different labels */
    char *text;      /* valid UTF-8 */
    char *json;      /* with its quotes */
    char given[];
} wp_label;

typedef struct {
    wp_map by_hash;
    WP_ARRAY(wp_label *) list;
} wp_labels;

/* NULL for want of memory. */
const wp_label *wp_label_of(wp_labels *labels, const char *name, int kind);
void wp_labels_release(wp_labels *labels);
