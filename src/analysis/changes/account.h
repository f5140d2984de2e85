/*
 * What each piece of a run's code has cost, over all steps of a script. An account outlasts the
 * summaries that it is made of, and those that share their names have equal texts as equal
 * pointers.
 */
#pragma once

#include "analysis/summary.h"

typedef enum {
    WP_COSTS_OF_CAUSES, /* the computation, and each cause of loss */
    WP_COSTS_OF_FUNCTIONS,
    WP_COSTS_OF_INSTRUMENTED,
    WP_COSTS_OF_SITES,
    WP_COSTS_OF_REGIONS,
    WP_COST_KINDS
} wp_cost_kind;

typedef enum { WP_IN_SECONDS, WP_IN_JOULES, WP_COST_UNITS } wp_cost_unit;

/* A text that is not known is empty. Modules and files lack their directories, which may move. */
typedef struct {
    const char *name; /* of a site, that of its function */
    const char *kind; /* of a site; of a cause, its key */
    const char *module, *file, *build_id;
    const char *label; /* all of that, for people */
    int64_t line, address;
    double of[WP_COST_UNITS]; /* thread-seconds, but a region's are elapsed; NAN if not known */
    double waits;
    wp_runtime runtime;  /* of a site */
    wp_cause_set causes; /* the losses in which this site has the largest part */
    bool is_stand_in, is_unnamed, is_estimated, is_lower_bound;
} wp_cost;

typedef struct {
    WP_ARRAY(wp_cost *) list;
    bool is_known;
    bool is_blurred;       /* some waiting was not told from work */
    double hidden_seconds; /* which any of them may have had, beyond its figure */
    double sample_seconds; /* what one sample stands for; 0 if they are not sampled */
    double seconds;        /* of all */

    /* Private. */
    wp_map by_identity;
} wp_costs;

/* A function as it was called by one chain of others, with its own figures. */
typedef struct {
    size_t caller; /* an index below its own, or WP_NO_CALLER */
    const wp_cost *function;
    double of[WP_COST_UNITS];
} wp_cost_node;

/* Set `names`, and leave the rest zero. */
typedef struct {
    wp_names *names;
    wp_costs costs[WP_COST_KINDS];
    WP_ARRAY(wp_cost_node) tree;
    double total[WP_COST_UNITS]; /* of the threads */
    double elapsed_seconds;
    const char *waited_for; /* the label of the function that the report's verdict names, or NULL */
    double waited_seconds;  /* what all threads together could save there */

    /* Private. */
    wp_map nodes;
} wp_account;

/* Of a results directory whose steps can all be read. Release it after a failure too. */
bool wp_account_load(wp_account *account, const char *directory, wp_error *error);
void wp_account_release(wp_account *account);
