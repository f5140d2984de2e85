/* The sampled call stacks of a run, by function. All times are useful thread-seconds. */
#pragma once

#include "base/array.h"
#include "format/results/record.h"

typedef struct {
    const char *file;
    int64_t line;
    double seconds;
} wp_hot_line;

enum { WP_HOT_LINES = 5 };

typedef struct {
    const char *name;   /* never empty; says so itself if it is only the nearest symbol */
    const char *module; /* this and the next are empty if they are not known */
    const char *file;
    int64_t line;                    /* its hottest, or 0 */
    bool is_nearest;                 /* no symbol holds its code */
    bool is_inlined;                 /* wherever it was seen */
    bool is_stand_in;                /* for time without a stack, or frames that are missing */
    wp_hot_line lines[WP_HOT_LINES]; /* the hottest first; unused ones have line 0 */
    double seconds, inclusive_seconds, joules, inclusive_joules;
    double kind_seconds[WP_TIME_KINDS]; /* the parts of its inclusive time */
    double path_seconds, excess_seconds, excess_joules;
} wp_hotspot;

/* A function as it was called by one chain of others. The figures are its own, not its callees'. */
typedef struct {
    size_t caller; /* an index below its own, or WP_NO_CALLER */
    const wp_hotspot *function;
    double seconds, joules, path_seconds;
} wp_stack_node;

#define WP_NO_CALLER SIZE_MAX

/* All zeros is empty. */
typedef struct {
    bool has_stacks, has_joules, has_path;
    WP_ARRAY(wp_hotspot *) hotspots; /* the most seconds of its own first */
    WP_ARRAY(wp_stack_node) tree;    /* no two have the same caller and function */
} wp_profile;
