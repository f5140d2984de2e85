/* The figures by which call stacks can be weighed. */
#pragma once

#include "analysis/summary.h"

typedef enum { WP_BY_SECONDS, WP_BY_JOULES, WP_BY_PATH, WP_STACK_FIGURES } wp_stack_figure;

static inline bool wp_profile_has(const wp_profile *profile, wp_stack_figure figure)
{
    return (bool[]){profile->has_stacks, profile->has_joules, profile->has_path}[figure];
}

/* In seconds or joules. */
static inline double wp_own_figure(const wp_stack_node *node, wp_stack_figure figure)
{
    return (double[]){node->seconds, node->joules, node->path_seconds}[figure];
}

/* The same as a whole number, in a unit of which `parts` make a second or a joule. */
static inline int64_t wp_own_count(const wp_stack_node *node, wp_stack_figure figure, double parts)
{
    double count = wp_own_figure(node, figure) * parts + 0.5;
    return count < 0x1p63 ? (int64_t)count : INT64_MAX;
}

/* What a reader must know of the figure, as a clause. NULL if it is measured, and whole. */
const char *wp_figure_caveat(const wp_summary *summary, wp_stack_figure figure);
