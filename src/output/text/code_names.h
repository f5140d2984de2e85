/* The names of functions and sites, as the tables and sentences of the text report give them. */
#pragma once

#include "analysis/summary.h"
#include "output/layout/table.h"

/* Each adds a row with these cells, under a name that no other row of its table has. */
void wp_add_hotspot_row(wp_table *table, const wp_hotspot *function, wp_row row);
void wp_add_function_row(wp_table *table, const wp_function_summary *function, wp_row row);
void wp_add_site_row(wp_table *table, const wp_site_summary *site, wp_row row);

/* For a sentence. A name fits on a line, and cannot be taken for one of the costliest others. */
wp_sentence wp_name_hotspot(const wp_summary *summary, const wp_hotspot *function,
                            const wp_hot_line *line);
wp_sentence wp_name_site(const wp_summary *summary, const wp_site_summary *site);

/* As on a screen of the usual width, for the JSON and the page, which no terminal may change. */
wp_sentence wp_name_hotspot_off_screen(const wp_summary *summary, const wp_hotspot *function,
                                       const wp_hot_line *line);
