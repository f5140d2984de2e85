/* The ranks of a run and what they sent each other, for the page. NULL is want of memory. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

/* For the charts, which join neighbouring ranks in a large run. */
json_t *wp_rank_groups(const wp_summary *summary);
json_t *wp_send_matrix(const wp_summary *summary);

/* For the tables, as extremes.h describes them. */
json_t *wp_rank_rows(const wp_summary *summary);
json_t *wp_pair_rows(const wp_summary *summary);
