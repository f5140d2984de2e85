/* The sections of the text report that have a file of their own. */
#pragma once

#include "analysis/summary.h"
#include "output/layout/table.h"

#include <stdio.h>

/* For the joules of threads, which are all lower bounds if some energy was not seen. */
static inline wp_column wp_joules_column(const wp_summary *summary)
{
    if (summary->energy_at_least)
        return (wp_column){summary->estimated_nodes ? ">= est. J" : ">= joules", 12};
    return summary->estimated_nodes ? (wp_column){"est. joules", 12, .brief = "est. J"}
                                    : (wp_column){"joules", 12};
}

static inline wp_figure wp_say_thread_joules(const wp_summary *summary, bool is_known,
                                             double joules)
{
    return is_known ? wp_say_rounded_amount(joules, "J", wp_down_if(summary->energy_at_least))
                    : (wp_figure){"-"};
}

static inline void wp_add_remark(wp_table *table, const char *remark)
{
    wp_table_add(table, &(wp_row){remark});
}

/* If the table has shown fewer than there are. */
static inline void wp_add_count_of_rest(wp_table *table, size_t count, size_t shown)
{
    wp_sentence remark = {0};
    wp_say(&remark, "'wattpath report --json' has %zu more.", count - shown);
    if (count > shown)
        wp_add_remark(table, remark.text);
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
