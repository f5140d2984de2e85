#include "analysis/progress.h"

#include "analysis/job_files.h"
#include "analysis/tasks.h"
#include "base/clock.h"
#include "format/results/saves.h"

#include <math.h>
#include <stdlib.h>

/* From the last save of a node whose ranks have finished until the whole job says so. */
enum { CONCLUDING_SECONDS = 60 };
/* Slurm's tasks do not wait for each other, so one can have ended before the next has started. */
enum { LAUNCHING_SECONDS = 600 };

static double useful_seconds(const wp_summary *summary, size_t rank, size_t thread)
{
    const wp_rank_summary *own = rank < summary->ranks.count ? &summary->ranks.items[rank] : NULL;
    return own && thread < own->thread_count
               ? wp_seconds((double)summary->threads.items[own->first_thread + thread].useful_ns)
               : 0;
}

/* These factors need no chain, so the difference of two saves gives them. */
static void find_factors(wp_progress *progress, const wp_summary *before, const wp_summary *after)
{
    double sum = 0, most = 0;
    for (size_t rank = 0; rank < after->ranks.count; rank++)
        for (size_t i = 0; i < after->ranks.items[rank].thread_count; i++) {
            double useful = useful_seconds(after, rank, i) - useful_seconds(before, rank, i);
            useful = WP_MIN(WP_MAX(useful, 0), progress->seconds);
            sum += useful;
            most = WP_MAX(most, useful);
        }
    double mean = sum / (double)after->threads.count;
    progress->parallel_efficiency = mean / progress->seconds;
    progress->load_balance = most > 0 ? mean / most : NAN;
    progress->communication = most / progress->seconds;
}

static void take_reports_factors(wp_progress *progress, const wp_summary *summary)
{
    wp_factor_tree tree = wp_ladder_factors(&summary->thread_seconds);
    const double *of = tree.of[summary->openmp_unobserved ? WP_RUNTIME_MPI : WP_ALL_RUNTIMES];
    progress->parallel_efficiency = of[WP_FACTOR_PARALLEL];
    progress->load_balance = of[WP_FACTOR_LOAD_BALANCE];
    progress->communication = of[WP_FACTOR_COMMUNICATION];
}

static double watts_of(const wp_summary *before, const wp_summary *after, size_t node)
{
    static const wp_whole_record nothing;
    const wp_whole_record *from =
        node < before->nodes.count ? &before->nodes.items[node].whole.span : &nothing;
    const wp_whole_record *to = &after->nodes.items[node].whole.span;
    double joules = wp_joules((double)to->processor_uj + (double)to->gpu_uj -
                              (double)from->processor_uj - (double)from->gpu_uj);
    /* A slow sensor takes over from the estimate once it has moved. */
    bool is_comparable = from == &nothing || from->basis == to->basis;
    return is_comparable && after->nodes.items[node].has_energy && joules >= 0 &&
                   to->duration_ns > from->duration_ns
               ? joules / wp_seconds((double)(to->duration_ns - from->duration_ns))
               : NAN;
}

static wp_progress progress_between(const wp_summary *before, const wp_summary *after)
{
    wp_progress progress = {
        wp_seconds((double)(after->rungs.elapsed_ns - before->rungs.elapsed_ns)), NAN, NAN, NAN,
        after->missing.count ? NAN : 0};
    bool has_factors = after->has_factors && progress.seconds > 0;
    /* Where a rank has several threads, the factors of MPI alone need its chain. */
    bool needs_chain = after->openmp_unobserved && after->threads.count > after->ranks.count;
    if (has_factors && !before->ranks.count)
        take_reports_factors(&progress, after);
    else if (has_factors && !needs_chain)
        find_factors(&progress, before, after);
    for (size_t node = 0; node < after->nodes.count; node++)
        progress.watts += watts_of(before, after, node);
    return progress;
}

/* A save at SIGTERM may follow the one before too closely to tell much. */
static bool is_well_before(const wp_summary *earlier, const wp_summary *summary)
{
    const wp_saved_record *saved = &earlier->nodes.items[0].saved;
    return summary->nodes.items[0].saved.at_ns - saved->at_ns > saved->next_ns / 4;
}

/* A command that is measured from outside keeps no earlier save, and tells this itself. */
static wp_progress progress_as_told(const wp_summary *summary)
{
    wp_progress progress = {NAN, NAN, NAN, NAN, summary->missing.count ? NAN : 0};
    for (size_t i = 0; i < summary->nodes.count; i++) {
        const wp_node_summary *node = &summary->nodes.items[i];
        if (!node->is_saved_early)
            continue;
        if (node->saved.lately_ns >= 0)
            progress.seconds = fmax(progress.seconds, wp_seconds((double)node->saved.lately_ns));
        progress.watts += node->saved.lately_mw < 0 ? NAN : (double)node->saved.lately_mw / 1e3;
    }
    if (isnan(progress.seconds))
        progress.watts = NAN;
    return progress;
}

static wp_progress progress_lately(const wp_summary *summary, const char *directory)
{
    wp_progress progress = progress_as_told(summary);
    wp_save_numbers common = {0};
    if (summary->is_partial)
        common = wp_saves_in_common(directory, summary->run.nodes);
    for (size_t i = 0; isnan(progress.seconds) && i < WP_MIN(common.count, WP_RECENT_SAVES); i++) {
        wp_summary earlier = {0};
        if (common.items[i] != summary->nodes.items[0].saved.number &&
            wp_load_save(&earlier, directory, common.items[i], NULL, &(wp_error){""}) &&
            earlier.is_partial && earlier.run_id == summary->run_id &&
            is_well_before(&earlier, summary))
            progress = progress_between(&earlier, summary);
        wp_summary_release(&earlier);
    }
    free(common.items);
    return progress;
}

/* A busy file system, and the clocks of two hosts, may account for this much. */
static bool is_overdue(const wp_saved_record *saved, double age_seconds)
{
    return !saved->next_ns || age_seconds > 2 * wp_seconds((double)saved->next_ns) + 5;
}

/* A node's final file has no time of saving, but that of its last reading. */
static double saved_unix_s(const wp_summary *summary, const wp_node_summary *node)
{
    const wp_whole_record *span = &node->whole.span;
    if (node->is_saved_early)
        return wp_seconds((double)node->saved.unix_ns);
    return span->begin_unix_ns
               ? wp_seconds((double)span->begin_unix_ns + (double)span->duration_ns)
               : (double)summary->run.started_unix_s + wp_seconds((double)node->elapsed_ns);
}

/* While some ranks go on, a node that has saved for the last time tells nothing of them. */
static bool waits_for_others(const wp_summary *latest, const wp_node_summary *node)
{
    return !node->has_unfinished_rank && !node->is_saved_early &&
           (latest->unfinished.count || latest->missing.count);
}

/* False if there is no node to judge by. */
static bool judge_by_schedules(wp_job_status *status, const wp_summary *latest, double now_unix_s)
{
    bool has_judged = false;
    for (size_t i = 0; i < latest->nodes.count; i++) {
        const wp_node_summary *node = &latest->nodes.items[i];
        if (waits_for_others(latest, node))
            continue;
        has_judged = true;
        double age = now_unix_s - saved_unix_s(latest, node);
        status->age_seconds = WP_MAX(status->age_seconds, age);
        bool may_be_concluding = !node->has_unfinished_rank && age < CONCLUDING_SECONDS;
        if (!may_be_concluding && is_overdue(&node->saved, age) && !status->silent_nodes++)
            status->first_silent_node = node->name;
    }
    return has_judged;
}

/* All that have saved have finished, so the rest should follow the last of them soon. */
static void judge_by_last_finish(wp_job_status *status, const wp_summary *latest, double now_unix_s)
{
    double last_unix_s = 0;
    for (size_t i = 0; i < latest->nodes.count; i++)
        last_unix_s = WP_MAX(last_unix_s, saved_unix_s(latest, &latest->nodes.items[i]));
    status->age_seconds = WP_MAX(now_unix_s - last_unix_s, 0);
    if (status->age_seconds <
        (wp_summary_is_of_tasks(latest) ? LAUNCHING_SECONDS : CONCLUDING_SECONDS))
        return;
    status->silent_nodes = latest->nodes.count;
    status->first_silent_node = latest->nodes.items[0].name;
}

static void find_state(wp_job_status *status, const wp_summary *latest, double now_unix_s)
{
    if (!latest->nodes.count)
        status->age_seconds = WP_MAX(now_unix_s - (double)latest->run.started_unix_s, 0);
    else if (!judge_by_schedules(status, latest, now_unix_s))
        judge_by_last_finish(status, latest, now_unix_s);
    status->state = latest->complete       ? WP_JOB_HAS_FINISHED
                    : !latest->nodes.count ? WP_JOB_IS_STARTING
                    : status->silent_nodes ? WP_JOB_IS_SILENT
                                           : WP_JOB_IS_RUNNING;
}

wp_job_status wp_find_state(const wp_summary *summary, int64_t now_unix_ns)
{
    wp_job_status status = {0};
    find_state(&status, wp_summary_latest(summary), wp_seconds((double)now_unix_ns));
    return status;
}

wp_job_status wp_find_status(const wp_summary *summary, const char *directory, int64_t now_unix_ns)
{
    static const wp_summary nothing;
    wp_job_status status = {.so_far = progress_between(&nothing, summary),
                            .lately = progress_lately(summary, directory)};
    find_state(&status, wp_summary_latest(summary), wp_seconds((double)now_unix_ns));
    return status;
}

bool wp_power_is_at_least(const wp_summary *summary)
{
    for (size_t i = 0; i < summary->nodes.count; i++)
        if (summary->nodes.items[i].has_gap || summary->nodes.items[i].whole.span.at_least)
            return true;
    return false;
}
