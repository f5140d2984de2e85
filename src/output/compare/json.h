/* A study as JSON, and the parts of that which its page shares. NULL is want of memory. */
#pragma once

#include "output/compare/study.h"

#include <jansson.h>

json_t *wp_study_json(const wp_study *study);

/* All but the lists of runs and of changes. */
json_t *wp_study_head_json(const wp_study *study);
json_t *wp_run_json(const wp_study *study, const wp_point *run);

/* All but the tables, which go under these keys. */
json_t *wp_pair_head_json(const wp_study *study, const wp_pair *pair);
extern const char *const wp_change_table_keys[WP_COST_KINDS];
json_t *wp_change_json(const wp_change *change);
