/* Where a cause of loss shows. docs/places.md has the rule. */
#pragma once

#include "analysis/summary.h"

/* The site with the largest part in it. NULL if none is known to have a part worth naming. */
const wp_site_summary *wp_loss_site(const wp_summary *summary, wp_cause cause);
