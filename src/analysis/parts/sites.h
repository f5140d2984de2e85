/* The waiting at each place of the program, summed over the run. */
#pragma once

#include "analysis/parts/places.h"
#include "model/ladder.h"

typedef struct {
    const char *kind;
    const wp_place *place;
    double waits, seconds, joules;
    double idle_seconds; /* of workers, in the serial code before a parallel region */
    bool is_undivided;   /* the results do not have the next three */
    double for_work_seconds, runtime_seconds;
    double busiest_seconds; /* see wp_site_record; of MPI, only once the sites are grouped */
    size_t busiest_node;    /* private: whose figure that is */
} wp_site_summary;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_site_summary) list; /* the longest first, after wp_sites_group */

    /* Private. */
    wp_map numbers;
    size_t busiest_node;
    int64_t longest_chain_ns;
} wp_sites;

/* Each rank comes before the sites of its node. */
void wp_sites_add_rank(wp_sites *sites, size_t node, const wp_rank_record *record);
/* Its texts are kept ones. False for want of memory. */
bool wp_sites_add(wp_sites *sites, wp_places *places, size_t node, const wp_site_record *record);

/* Joins the sites of one line, and sorts. Call it after the last site, and again after naming. */
void wp_sites_group(wp_sites *sites);

wp_runtime wp_site_runtime(const wp_site_summary *site);

/* It sums the places of its kind that are not listed. */
bool wp_site_is_rest(const wp_site_summary *site);

/* "MPI_Recv at solve.c:12 in step", and the like. */
wp_sentence wp_say_site(const wp_site_summary *site);

void wp_sites_release(wp_sites *sites);
