/* The price and the carbon intensity that a report applies. */
#pragma once

#include "analysis/summary.h"
#include "settings/settings.h"

static inline void wp_apply_tariff(wp_summary *summary, const wp_settings *settings)
{
    const char *currency = wp_names_keep(&summary->names, settings->currency);
    summary->price_per_kwh = settings->price;
    summary->co2_grams_per_kwh = settings->carbon;
    summary->currency = currency ? currency : "";
}
