/* What follows from the records of a summary: the ladders, and which figures can be trusted. */
#include "analysis/caveats.h"
#include "analysis/cpu_verdict.h"
#include "analysis/parts/lists.h"
#include "analysis/path_estimate.h"
#include "analysis/tasks.h"
#include "analysis/whole_job.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <string.h>

static int compare_ranks(const void *a, const void *b)
{
    const wp_rank_summary *left = a, *right = b;
    return WP_ORDER(left->record.rank, right->record.rank);
}

static int compare_calls(const void *a, const void *b)
{
    const wp_call_summary *left = *(wp_call_summary *const *)a;
    const wp_call_summary *right = *(wp_call_summary *const *)b;
    int order = WP_ORDER(right->total.seconds, left->total.seconds);
    return order ? order : strcmp(left->name, right->name);
}

static int compare_traffic(const void *a, const void *b)
{
    const wp_traffic_summary *left = a, *right = b;
    int order = WP_ORDER(left->sender, right->sender);
    return order ? order : WP_ORDER(left->record.peer, right->record.peer);
}

/* Ranks must be added in order. An empty range adds nothing. */
static bool add_range(wp_rank_ranges *ranges, int64_t first, int64_t last)
{
    if (first > last)
        return true;
    if (ranges->count && ranges->items[ranges->count - 1].last + 1 == first) {
        ranges->items[ranges->count - 1].last = last;
        return true;
    }
    return WP_ADD_COPY(*ranges, (wp_rank_range){first, last});
}

static bool find_incomplete_ranks(wp_summary *summary)
{
    int64_t expected = 0;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_record *rank = &summary->ranks.items[i].record;
        if (!add_range(&summary->missing, expected, rank->rank - 1) ||
            (!rank->finished && !add_range(&summary->unfinished, rank->rank, rank->rank)))
            return false;
        expected = rank->rank + 1;
    }
    return add_range(&summary->missing, expected, summary->run.ranks - 1);
}

static void find_run_rungs(wp_summary *summary)
{
    wp_run_rungs *rungs = &summary->rungs;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        rungs->most_useful_ns = WP_MAX(rungs->most_useful_ns, rank->most_useful_ns);
#define RAISE(name) rungs->name = WP_MAX(rungs->name, rank->record.name);
        WP_STORED_RUNGS(RAISE)
        summary->missed_chains += (wp_total)rank->record.missed_chains;
        summary->openmp_unobserved |= rank->record.openmp_unobserved != 0;
    }
}

static int64_t find_stopped_ns(const wp_summary *summary)
{
    int64_t span_ns = 0;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_record *rank = &summary->ranks.items[i].record;
        if (rank->stopped_ns == WP_UNKNOWN)
            return WP_UNKNOWN;
        span_ns = WP_MAX(span_ns, wp_rank_span_ns(rank));
    }
    return WP_MAX(span_ns - summary->rungs.elapsed_ns, 0);
}

static void build_ladders(wp_summary *summary)
{
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        for (size_t k = 0; k < rank->thread_count; k++) {
            const wp_thread_record *thread = &summary->threads.items[rank->first_thread + k];
            wp_thread_rungs own = {thread->useful_ns, rank->most_useful_ns,
                                   wp_joules((double)thread->useful_uj),
                                   wp_joules((double)thread->waiting_uj)};
            wp_ladder_add_thread(&summary->thread_seconds, &summary->joules, &summary->rungs, &own);
            if (summary->path.is_estimated)
                wp_bounds_add_thread(&summary->path.bounds, &summary->rungs, &own);
        }
    }
}

/* What one node has beyond another would pass for waiting there, and move a factor by that much. */
static bool are_saved_together(const wp_summary *summary)
{
    const double tolerance = 0.01;
    int64_t earliest_ns = INT64_MAX, latest_ns = 0;
    for (size_t i = 0; i < summary->nodes.count; i++) {
        const wp_node_summary *node = &summary->nodes.items[i];
        if (node->has_unfinished_rank && !node->is_saved_early)
            return false;
        if (node->has_unfinished_rank)
            earliest_ns = WP_MIN(earliest_ns, node->saved.at_ns);
        latest_ns =
            WP_MAX(latest_ns, node->has_unfinished_rank ? node->saved.at_ns : node->elapsed_ns);
    }
    return (double)(latest_ns - earliest_ns) <= tolerance * (double)summary->rungs.elapsed_ns;
}

/* A rank looks for OpenMP that has passed it by only as it ends. Before, CPU time has to tell. */
static bool may_have_unseen_openmp(const wp_summary *summary)
{
    const double least_share = 0.2;
    double uncounted_ns = 0;
    for (size_t i = 0; i < summary->nodes.count; i++)
        if (summary->nodes.items[i].has_unfinished_rank)
            uncounted_ns += (double)summary->nodes.items[i].cpus.uncounted_ns;
    return summary->threads.count == summary->ranks.count &&
           uncounted_ns >
               least_share * (double)summary->rungs.elapsed_ns * (double)summary->threads.count;
}

static void judge_completeness(wp_summary *summary)
{
    summary->complete =
        summary->run.finished && !summary->missing.count && !summary->unfinished.count;
    summary->is_partial =
        !summary->complete && !summary->missing.count && are_saved_together(summary);
    summary->suspects_openmp =
        summary->is_partial && !summary->openmp_unobserved && may_have_unseen_openmp(summary);
    summary->openmp_unobserved |= summary->suspects_openmp;
}

static void judge_figures(wp_summary *summary)
{
    bool has_all_ranks = summary->complete || summary->is_partial;
    summary->has_functions = summary->run.measure & WP_MEASURE_FUNCTIONS;
    summary->has_time = summary->ranks.count > 0;
    int64_t measure = summary->has_time ? summary->run.measure : 0;
    summary->has_mpi =
        (measure & WP_MEASURE_MPI) && (wp_summary_saw_mpi(summary) || !summary->mpi_bypassed);
    /* With neither MPI nor OpenMP in sight, all time would pass for useful. */
    summary->has_useful = (measure & WP_MEASURE_EFFICIENCY) && !summary->mpi_bypassed &&
                          (wp_summary_saw_mpi(summary) || !summary->openmp_unobserved);
    summary->has_factors =
        summary->has_useful && has_all_ranks && wp_ladder_total(&summary->thread_seconds) > 0;

    summary->energy_at_least = !has_all_ranks;
    for (size_t i = 0; (measure & WP_MEASURE_ENERGY) && i < summary->nodes.count; i++) {
        const wp_node_summary *node = &summary->nodes.items[i];
        summary->has_energy |= node->has_energy;
        summary->estimated_nodes += node->has_energy && !node->energy.measured;
        summary->energy_at_least |= !node->has_energy || node->has_gap;
    }
    summary->has_energy_factors =
        summary->has_factors && summary->has_energy && wp_ladder_total(&summary->joules) > 0;
}

/* Nodes of one cluster have the same few counters. Any past this many are in the JSON alone. */
enum { BESIDE_LIMIT = 64 };

static wp_beside_summary *find_beside(const wp_summary *summary, const char *name)
{
    for (size_t i = 0; i < summary->beside.count; i++)
        if (summary->beside.items[i].name == name)
            return &summary->beside.items[i];
    return NULL;
}

static bool sum_counters_beside(wp_summary *summary)
{
    for (size_t i = 0; i < summary->counters.count; i++) {
        const wp_counter_record *counter = &summary->counters.items[i].record;
        wp_beside_summary *beside = find_beside(summary, counter->name);
        if (!counter->beside_uj || counter->charged_uj > 0 ||
            (!beside && summary->beside.count == BESIDE_LIMIT))
            continue;
        if (!beside && !(beside = WP_ARRAY_ADD(summary->beside)))
            return false;
        beside->name = counter->name;
        beside->joules += wp_joules((double)counter->beside_uj);
        beside->at_least = !summary->complete;
    }
    for (size_t i = 0; i < summary->gaps.count; i++) {
        wp_beside_summary *beside = find_beside(summary, summary->gaps.items[i].record.counter);
        if (beside)
            beside->at_least = true;
    }
    return true;
}

bool wp_summary_finish(wp_summary *summary, wp_error *error)
{
    if (!summary->run.ranks)
        return wp_fail(error, "there is no 'run' record");
    WP_SORT(summary->ranks, compare_ranks);
    WP_SORT(summary->calls, compare_calls);
    WP_SORT(summary->traffic, compare_traffic);
    summary->power.meters = WP_MAX(summary->run.nodes, (int64_t)summary->nodes.count);
    if (!wp_join_tasks(summary) || !find_incomplete_ranks(summary))
        return wp_fail(error, "out of memory");
    if (summary->run.finished && summary->missing.count)
        return wp_fail(error, "the run finished, yet no node's file holds rank %" PRId64,
                       summary->missing.items[0].first);
    find_run_rungs(summary);
    summary->stopped_ns = find_stopped_ns(summary);
    if (!wp_estimate_path(summary))
        return wp_fail(error, "out of memory");
    build_ladders(summary);
    judge_completeness(summary);
    judge_figures(summary);
    wp_find_whole_job(summary);
    wp_judge_cpu_wait(summary);
    summary->power_bins = wp_power_narrow(&summary->power, 128);
    wp_functions_finish(&summary->functions, summary->has_useful);
    wp_sites_group(&summary->sites);
    wp_regions_finish(&summary->regions,
                      &(wp_whole_run){summary->threads.items, summary->rungs.elapsed_ns,
                                      summary->path.is_estimated,
                                      summary->path.is_openmp_estimated});
    return (sum_counters_beside(summary) && wp_add_caveats(summary)) ||
           wp_fail(error, "out of memory");
}
