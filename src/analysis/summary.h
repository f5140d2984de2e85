/*
 * One run in memory, as every kind of report sees it. To build one, start from all zeros and pass
 * wp_summary_add the run record, then the records of each node; end with wp_summary_finish.
 * All text in it is valid UTF-8, and may hold control characters.
 */
#pragma once

#include "analysis/parts/cpu_wait.h"
#include "analysis/parts/frame_tree.h"
#include "analysis/parts/functions.h"
#include "analysis/parts/holders.h"
#include "analysis/parts/places.h"
#include "analysis/parts/power.h"
#include "analysis/parts/profile.h"
#include "analysis/parts/regions.h"
#include "analysis/parts/sites.h"
#include "analysis/parts/step_table.h"
#include "analysis/parts/tick_log.h"
#include "analysis/parts/whole.h"
#include "analysis/standing/stands.h"
#include "base/array.h"
#include "base/log.h"
#include "format/results/reader.h"
#include "model/bounds.h"

/* A sum of counts: exact up to 2^64, which the bytes of a large job can pass, and close beyond. */
typedef long double wp_total;

typedef struct {
    wp_total calls, bytes;
    double seconds;
} wp_call_figures;

/* Bin 0 holds calls without data; bin k those with 2^(k-1) to 2^k - 1 bytes. */
enum { WP_SUMMARY_SIZE_BINS = 64 };

typedef struct {
    const char *name;
    wp_call_figures total;
    wp_call_figures sizes[WP_SUMMARY_SIZE_BINS];
    bool unmodelled;
} wp_call_summary;

typedef struct {
    wp_rank_record record;
    bool has_estimate;
    wp_estimate_record estimate;
    size_t node;                       /* an index into wp_summary.nodes */
    size_t first_thread, thread_count; /* in wp_summary.threads */
    int64_t most_useful_ns;
    double useful_seconds, useful_j, joules;
    wp_call_figures mpi;
    bool has_cpu_wait;
    wp_cpu_wait_record cpu_wait;
    bool is_profiled; /* for its functions; older results have this on no rank */
    bool is_sampled;
    wp_sampling_record sampling;
    wp_usage_record usage; /* any of its figures may be WP_UNKNOWN */
} wp_rank_summary;

typedef struct {
    int64_t index;
    const char *name;
    size_t rank_count, thread_count;
    int64_t elapsed_ns;
    bool has_energy;
    wp_energy_record energy;
    bool has_gap; /* in a counter of the job's packages */
    double joules;
    wp_node_whole whole;
    bool has_cpus;
    wp_cpus_record cpus;
    bool is_saved_early, has_unfinished_rank, has_ticks;
    wp_saved_record saved; /* if it `is_saved_early` */
} wp_node_summary;

typedef struct {
    int64_t sender;
    wp_traffic_record record;
} wp_traffic_summary;

typedef struct {
    size_t node;
    wp_counter_record record;
} wp_counter_summary;

typedef struct {
    size_t node;
    wp_gpu_record record;
} wp_gpu_summary;

typedef struct {
    size_t node;
    wp_metric_record record;
    double value, least, most;
} wp_plugin_metric;

typedef struct {
    size_t node;
    wp_gap_record record;
} wp_gap_summary;

typedef struct {
    int64_t first, last;
} wp_rank_range;

typedef WP_ARRAY(wp_rank_range) wp_rank_ranges;

/* The counters of one name on all nodes, where their energy is not part of the job's. */
typedef struct {
    const char *name;
    double joules;
    bool at_least;
} wp_beside_summary;

/* How well the critical path is known. */
typedef struct {
    bool is_estimated;        /* by any rank */
    bool is_openmp_estimated; /* and so is the longest chain outside OpenMP */
    double followed_share;
    int64_t uncertainty_ns;
    wp_bounds bounds; /* only of an estimate */
} wp_path_summary;

typedef struct wp_summary {
    wp_run_record run;
    uint64_t run_id; /* set by wp_summary_load */
    WP_ARRAY(wp_node_summary) nodes;
    WP_ARRAY(wp_rank_summary) ranks; /* those that left results; in order once finished */
    WP_ARRAY(wp_thread_record) threads;
    WP_ARRAY(wp_call_summary *) calls; /* the costliest first once finished */
    WP_ARRAY(wp_traffic_summary) traffic;
    WP_ARRAY(wp_counter_summary) counters;
    WP_ARRAY(wp_gpu_summary) gpus;
    WP_ARRAY(wp_plugin_metric) metrics;
    WP_ARRAY(wp_gap_summary) gaps;
    wp_cpu_wait cpu_wait;
    wp_power_bins power;
    int64_t exit_status; /* 0 also where it is not known */
    bool has_overhead;
    double overhead_seconds, background_seconds; /* the second is part of the first */
    wp_places code;
    wp_sites sites;
    wp_stands stands;
    wp_path_holders holders;
    wp_regions regions;
    wp_functions functions;
    wp_frame_tree stacks;
    wp_tick_log ticks;
    wp_profile profile;           /* empty until its places are named */
    bool mpi_bypassed;            /* on some rank */
    WP_ARRAY(const char *) notes; /* whole sentences; the weightiest first once finished */

    /* Set by wp_summary_finish. A figure means nothing unless its has_ flag is set. */
    bool complete;
    bool is_partial; /* not complete, but all ranks were saved at one moment */
    wp_rank_ranges missing, unfinished;
    bool has_time, has_mpi, has_energy, has_useful, has_factors, has_energy_factors, has_functions;
    bool openmp_unobserved, suspects_openmp; /* the second is one reason for the first */
    size_t estimated_nodes;
    bool energy_at_least; /* some of it was not seen */
    wp_whole whole;       /* after wp_summary_load, with the later jobs of the same command */
    WP_ARRAY(wp_beside_summary) beside;
    wp_total missed_chains;
    wp_call_figures mpi;
    wp_run_rungs rungs;
    wp_path_summary path;
    wp_ladder thread_seconds, joules;
    size_t power_bins;
    int64_t stopped_ns; /* what markers add to the run's time on a clock; or WP_UNKNOWN */

    /* Set by wp_summary_load. */
    int64_t save;              /* the number of the earlier save that this is, or 0 */
    struct wp_summary *latest; /* what each node has saved last, if this is an earlier save */
    wp_step_table steps;
    struct wp_summary *all_steps; /* see step_sums.h */

    /* Whoever reports may set these. 0 is not given. */
    double price_per_kwh, co2_grams_per_kwh;
    const char *currency;
    bool has_failed; /* the command has ended badly, so an incomplete job is not still running */

    /* Private. */
    wp_names names;
    wp_map calls_by_name, known_ranks, known_notes, note_owners;
} wp_summary;

/* A wp_record_visitor for the kinds in WP_RECORDS. Refuses records that contradict each other. */
bool wp_summary_add(void *context, const wp_record *record, wp_error *error);

bool wp_summary_finish(wp_summary *summary, wp_error *error);

/*
 * All of the above for a results directory. `error` names the file at fault. Of a script's steps,
 * it is the first, with the table and the total of all; DIR/job-1 is that step alone.
 */
bool wp_summary_load(wp_summary *summary, const char *directory, wp_error *error);

/* For a list of many runs. */
typedef struct {
    wp_skim files; /* for each job anew */
    /* Gets each job that the total covers, the first first, with that job's own `whole`. */
    void (*visit_job)(void *context, const char *directory, const wp_summary *job);
    void *context;
} wp_summary_skimming;

/* As wp_summary_load, without the skipped records and the names of places. */
bool wp_summary_skim(wp_summary *summary, const char *directory, const wp_summary_skimming *how,
                     wp_error *error);

/* Adds a note unless it is there already. False for want of memory. */
bool wp_summary_note(wp_summary *summary, const char *format, ...) WP_PRINTF(2);

/* Call it after a failure too. */
void wp_summary_release(wp_summary *summary);

static inline const wp_summary *wp_summary_latest(const wp_summary *summary)
{
    return summary->latest ? summary->latest : summary;
}

/* From the start of the rank's job to the end of its profiled time. */
static inline int64_t wp_rank_span_ns(const wp_rank_record *rank)
{
    return rank->elapsed_ns + WP_MIN(WP_MAX(rank->stopped_ns, 0), INT64_MAX - rank->elapsed_ns);
}

static inline bool wp_summary_saw_mpi(const wp_summary *summary)
{
    return *summary->run.mpi_library;
}

static inline bool wp_summary_has_standing(const wp_summary *summary)
{
    return !summary->complete && summary->stands.threads.count;
}

static inline bool wp_region_has_factors(const wp_summary *summary, const wp_region_summary *region)
{
    return summary->has_factors && wp_ladder_total(&region->thread_seconds) > 0;
}

static inline bool wp_region_has_energy(const wp_summary *summary, const wp_region_summary *region)
{
    return summary->has_energy && !region->lacks_energy;
}

static inline bool wp_function_has_energy(const wp_summary *summary,
                                          const wp_function_summary *function)
{
    return summary->has_energy && !(function->marks & WP_FUNCTION_LACKS_ENERGY);
}

static inline const char *wp_energy_basis(const wp_summary *summary)
{
    if (!summary->has_energy)
        return "not measured";
    if (!summary->estimated_nodes)
        return summary->whole.is_apportioned ? "apportioned" : "measured";
    return summary->estimated_nodes < summary->nodes.count ? "partly estimated" : "estimated";
}

/* Of the threads' time. Negative if it is not known. */
static inline double wp_overhead_share(const wp_summary *summary)
{
    double thread_seconds = wp_ladder_total(&summary->thread_seconds);
    return summary->has_overhead && thread_seconds > 0
               ? WP_MIN(summary->overhead_seconds / thread_seconds, 1)
               : -1;
}

/* Of the threads' time. From here on, measuring can cost as much as a loss that is worth mending.
 */
#define WP_LARGE_OVERHEAD 0.05

static inline bool wp_overhead_is_large(const wp_summary *summary)
{
    return wp_overhead_share(summary) >= WP_LARGE_OVERHEAD;
}

static inline double wp_joules(double energy_uj)
{
    return energy_uj / 1e6;
}

static inline double wp_kwh(double joules)
{
    return joules / 3.6e6;
}
