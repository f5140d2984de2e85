/* The named regions of a run, each summed over the ranks that entered it. */
#pragma once

#include "analysis/parts/names.h"
#include "base/array.h"
#include "base/log.h"
#include "format/results/record.h"
#include "model/bounds.h"

/* One rank's time in a region. */
typedef struct {
    int64_t elapsed_ns, most_useful_ns;
    size_t first_thread, thread_count; /* of the rank, among the run's threads */
    size_t listed;                     /* how many of them the region has a record of */
} wp_region_part;

typedef struct {
    const char *name;
    double visits, unmatched_ends;
    size_t left_open;
    wp_run_rungs rungs;
    bool lacks_energy; /* on some rank */
    double joules;     /* used inside it */
    WP_ARRAY(wp_region_part) parts;
    WP_ARRAY(wp_thread_record) threads; /* those of each part in turn */

    /* Set by wp_regions_finish. A rank that was in it for less than the longest waits the rest. */
    wp_ladder thread_seconds, ladder_joules;
    wp_bounds bounds; /* the certain ones, and only if the critical path is estimated */
} wp_region_summary;

/* All zeros is empty. */
typedef struct {
    WP_ARRAY(wp_region_summary *) list; /* the longest first, once finished */

    /* Private. */
    wp_map by_name;
    wp_region_summary *current;
} wp_regions;

/* The last two say which of the run's threads are the rank's. False for want of memory. */
bool wp_regions_add(wp_regions *regions, const wp_region_record *record, size_t first_thread,
                    size_t thread_count);
bool wp_regions_add_thread(wp_regions *regions, const wp_thread_record *record, wp_error *error);

/* What the regions need to know of the run that they are part of. */
typedef struct {
    const wp_thread_record *threads;
    int64_t elapsed_ns;
    bool is_path_estimated, is_openmp_estimated;
} wp_whole_run;

void wp_regions_finish(wp_regions *regions, const wp_whole_run *run);
void wp_regions_release(wp_regions *regions);
