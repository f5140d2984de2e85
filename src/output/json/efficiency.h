/* The factors and losses in the JSON report, and their bounds where they are estimates. */
#pragma once

#include "analysis/summary.h"

#include <jansson.h>

json_t *wp_json_efficiency(const wp_summary *summary);
json_t *wp_json_losses(const wp_summary *summary);
json_t *wp_json_loss_sites(const wp_summary *summary);
json_t *wp_json_largest_loss(const wp_summary *summary);
json_t *wp_json_factor_uncertainty(const wp_summary *summary);
json_t *wp_json_bounds(const wp_summary *summary);

json_t *wp_json_put_region_factors(json_t *object, const wp_summary *summary,
                                   const wp_region_summary *region);
