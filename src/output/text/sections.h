/* The sections of the text report that have a file of their own. */
#pragma once

#include "analysis/summary.h"

#include <stdio.h>

static inline const char *wp_joules_heading(const wp_summary *summary)
{
    if (summary->energy_at_least)
        return summary->estimated_nodes ? ">= est. J" : ">= joules";
    return summary->estimated_nodes ? "est. joules" : "joules";
}

/* From the ladders. */
void wp_print_efficiency(FILE *stream, const wp_summary *summary);
void wp_print_largest_loss(FILE *stream, const wp_summary *summary);

/* Where the time went. */
void wp_print_regions(FILE *stream, const wp_summary *summary);
void wp_print_sites(FILE *stream, const wp_summary *summary);
void wp_print_holders(FILE *stream, const wp_summary *summary);
void wp_print_functions(FILE *stream, const wp_summary *summary);

void wp_print_job(FILE *stream, const wp_summary *summary);
void wp_print_batch_job(FILE *stream, const wp_summary *summary, bool with_step);
void wp_print_total_energy(FILE *stream, const wp_summary *summary);
void wp_print_time(FILE *stream, const wp_summary *summary);
void wp_print_energy(FILE *stream, const wp_summary *summary);
void wp_print_gpus(FILE *stream, const wp_summary *summary);
void wp_print_cost(FILE *stream, const wp_summary *summary);
void wp_print_counters_beside(FILE *stream, const wp_summary *summary);
void wp_print_usage(FILE *stream, const wp_summary *summary);
/* From sampled stacks. Other tables give up rows where that of the hotspots has any. */
size_t wp_hotspots_shown(const wp_summary *summary);
void wp_print_hotspots(FILE *stream, const wp_summary *summary);
void wp_print_verdict(FILE *stream, const wp_summary *summary);

void wp_print_metrics(FILE *stream, const wp_summary *summary);
