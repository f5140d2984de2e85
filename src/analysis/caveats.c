#include "analysis/caveats.h"

#include "analysis/notes.h"
#include "analysis/parts/lists.h"
#include "analysis/parts/words.h"
#include "analysis/path_estimate.h"
#include "analysis/tasks.h"
#include "base/clock.h"
#include "settings/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS_NAMED = 6 };

/* "rank 3", or "ranks 0, 4-7". */
static wp_sentence name_ranks(const wp_rank_ranges *ranges)
{
    wp_sentence list = {0};
    bool single = ranges->count == 1 && ranges->items[0].first == ranges->items[0].last;
    wp_say(&list, single ? "rank" : "ranks");
    for (size_t i = 0; i < WP_MIN(ranges->count, ITEMS_NAMED); i++) {
        wp_say(&list, "%s %" PRId64, i ? "," : "", ranges->items[i].first);
        if (ranges->items[i].last > ranges->items[i].first)
            wp_say(&list, "-%" PRId64, ranges->items[i].last);
    }
    if (ranges->count > ITEMS_NAMED)
        wp_say(&list, " and others");
    return list;
}

/* Some nodes of a run, to be named by the first. */
typedef struct {
    const char *first;
    size_t count;
} node_set;

static void include_node(node_set *set, const wp_node_summary *node)
{
    if (!set->count++)
        set->first = node->name;
}

static wp_sentence name_nodes(const node_set *set)
{
    wp_sentence list = {0};
    wp_say(&list, "%.255s", set->first);
    if (set->count > 1)
        wp_say(&list, " and %zu other node%s", set->count - 1, wp_plural(set->count - 1));
    return list;
}

static bool note_incomplete(wp_summary *summary)
{
    if (summary->complete)
        return true;
    wp_sentence note = {0};
    wp_say(&note, "The run is incomplete.");
    if (summary->missing.count)
        wp_say(&note, " There are no results from %s.", name_ranks(&summary->missing).text);
    if (summary->unfinished.count && wp_summary_saw_mpi(summary))
        wp_say(&note, " MPI_Finalize was not reached by %s.",
               name_ranks(&summary->unfinished).text);
    if (summary->unfinished.count && wp_summary_saw_mpi(summary) && !summary->stands.threads.count)
        wp_say(&note, " Calls in progress are not listed.");
    if (summary->is_partial && wp_summary_is_of_tasks(summary))
        wp_say(&note, " The figures are partial: they cover each task up to its last save.");
    else if (summary->is_partial)
        wp_say(&note, " The figures are partial: they cover the %s that all ranks have saved.",
               wp_say_seconds(wp_seconds((double)summary->rungs.elapsed_ns)).text);
    else if (summary->has_useful)
        wp_say(&note, " The ranks have saved no moment in common, so there are no factors.");
    return wp_summary_note(summary, "%s", note.text);
}

static bool note_empty(wp_summary *summary)
{
    return !summary->complete || summary->rungs.elapsed_ns ||
           wp_summary_note(summary, "No time was measured: measurement was never started.");
}

static bool note_openmp(wp_summary *summary)
{
    if (summary->suspects_openmp)
        return wp_summary_note(summary,
                               "Threads that were not observed have used much CPU time, and may be "
                               "OpenMP's. The figures cover only the threads that call MPI.");
    if (summary->openmp_unobserved && summary->threads.count > summary->ranks.count)
        return wp_summary_note(summary,
                               "OpenMP could not be observed in full. The figures leave out the "
                               "threads that were never seen, and may mistake the others' work and "
                               "waiting in the part that was missed.");
    return !summary->openmp_unobserved ||
           wp_summary_note(summary,
                           "OpenMP could not be observed. The figures cover only the threads that "
                           "call MPI, and count their time in OpenMP as useful.");
}

static bool note_estimate(wp_summary *summary)
{
    node_set nodes = {0};
    const wp_energy_record *model = NULL;
    for (size_t i = 0; summary->has_energy && i < summary->nodes.count; i++) {
        const wp_node_summary *node = &summary->nodes.items[i];
        if (node->has_energy && !node->energy.measured) {
            include_node(&nodes, node);
            model = &node->energy;
        }
    }
    if (!model)
        return true;
    bool all = nodes.count == summary->nodes.count;
    wp_sentence note = {0};
    wp_say(&note,
           "Energy is estimated%s%s, from CPU time at %g W for a busy core and %g W for an "
           "idle one.",
           all ? "" : " on ", all ? "" : name_nodes(&nodes).text, (double)model->busy_mw / 1e3,
           (double)model->idle_mw / 1e3);
    if (*model->origin)
        wp_say(&note, " The watts are %.100s.", model->origin);
    return wp_summary_note(summary, "%s 'wattpath sensors' says why no sensor was used.",
                           note.text);
}

static bool note_unmetered_nodes(wp_summary *summary)
{
    node_set nodes = {0};
    for (size_t i = 0; (summary->run.measure & WP_MEASURE_ENERGY) && i < summary->nodes.count; i++)
        if (!summary->nodes.items[i].has_energy)
            include_node(&nodes, &summary->nodes.items[i]);
    return !nodes.count ||
           wp_summary_note(summary, "No energy was recorded on %s.", name_nodes(&nodes).text);
}

/* Gaps that one sentence covers compare equal. */
static int compare_gap_kinds(const wp_gap_record *left, const wp_gap_record *right)
{
    int order = (right->counted != 0) - (left->counted != 0);
    if (!order)
        order = strcmp(left->counter, right->counter);
    return order ? order : strcmp(left->reason, right->reason);
}

static int compare_gaps(const void *a, const void *b)
{
    const wp_gap_summary *left = a, *right = b;
    int order = compare_gap_kinds(&left->record, &right->record);
    return order ? order : WP_ORDER(left->node, right->node);
}

static bool note_gap(wp_summary *summary, const wp_gap_record *gap, const node_set *nodes,
                     int64_t longest_ns)
{
    wp_sentence note = {0};
    wp_say(&note, "Gap in the energy readings: %.100s on %s %.100s for %s%s", gap->counter,
           name_nodes(nodes).text, gap->reason, nodes->count > 1 ? "up to " : "",
           wp_say_rounded_seconds(wp_seconds((double)longest_ns),
                                  nodes->count > 1 ? WP_ROUND_UP : WP_ROUND_NEAREST)
               .text);
    if (nodes->count == 1 && gap->count > 1)
        wp_say(&note, " in %" PRId64 " spells", gap->count);
    if (nodes->count == 1)
        wp_say(&note, ", from %s on", wp_say_seconds(wp_seconds((double)gap->begin_ns)).text);
    return wp_summary_note(summary, "%s.", note.text);
}

/* "gpu-0" and "gpu-1" are, and so are two of one name. */
static bool are_of_one_kind(const char *left, const char *right)
{
    for (; *left && *right; left++, right++) {
        left += strspn(left, "0123456789");
        right += strspn(right, "0123456789");
        if (!*left || *left != *right)
            break;
    }
    return *left == *right;
}

/* A list of counters beside the job's energy would pass for whole without one of its GPUs. */
static bool is_in_a_figure(const wp_summary *summary, const wp_gap_record *gap)
{
    bool is_shown = gap->counted || gap->charged;
    for (size_t i = 0; !is_shown && i < summary->beside.count; i++)
        is_shown = are_of_one_kind(summary->beside.items[i].name, gap->counter);
    return is_shown;
}

static bool note_gaps(wp_summary *summary)
{
    WP_SORT(summary->gaps, compare_gaps);
    const wp_gap_summary *gaps = summary->gaps.items;
    for (size_t i = 0; i < summary->gaps.count;) {
        const wp_gap_record *first = &gaps[i].record;
        node_set nodes = {0};
        int64_t longest_ns = 0;
        for (; i < summary->gaps.count && compare_gap_kinds(first, &gaps[i].record) == 0; i++) {
            include_node(&nodes, &summary->nodes.items[gaps[i].node]);
            longest_ns = WP_MAX(longest_ns, gaps[i].record.duration_ns);
        }
        if (is_in_a_figure(summary, first) && !note_gap(summary, first, &nodes, longest_ns))
            return false;
    }
    return true;
}

static bool note_partial_energy_factors(wp_summary *summary)
{
    return !summary->has_energy_factors || !summary->energy_at_least ||
           wp_summary_note(summary, "The energy factors cover only the joules that were recorded.");
}

static bool note_other_jobs(wp_summary *summary)
{
    /* The system's own daemons, and the kernel's coarse bookkeeping, stay below these. */
    const double least_share = 0.05, least_seconds = 0.1;
    node_set nodes = {0};
    double seconds = 0;
    for (size_t i = 0; i < summary->nodes.count; i++) {
        const wp_node_summary *node = &summary->nodes.items[i];
        double others = wp_seconds((double)node->energy.others_cpu_ns);
        double own = wp_seconds((double)node->elapsed_ns) * (double)node->thread_count;
        /* Only older results have not been apportioned. */
        if (node->energy.measured && !node->whole.has_span &&
            others > WP_MAX(least_share * own, least_seconds)) {
            include_node(&nodes, node);
            seconds += others;
        }
    }
    return !nodes.count ||
           wp_summary_note(summary,
                           "Other jobs had %s of CPU time on the same packages of %s. The joules "
                           "include theirs.",
                           wp_say_seconds(seconds).text, name_nodes(&nodes).text);
}

static bool note_estimated_path(wp_summary *summary)
{
    return !summary->has_factors || !summary->path.is_estimated ||
           wp_summary_note(summary, "%s", wp_say_path_estimate(summary).text);
}

#define PATH_IS_SHORT "so some serialisation may show as transfer."

static bool note_missed_chains(wp_summary *summary)
{
    return !summary->has_factors || summary->missed_chains == 0 ||
           wp_summary_note(summary,
                           "The critical path is inexact: it could not be followed through %.0Lf "
                           "message%s, " PATH_IS_SHORT,
                           summary->missed_chains, summary->missed_chains == 1 ? "" : "s");
}

static bool note_unmodelled_calls(wp_summary *summary)
{
    wp_sentence list = {0};
    size_t count = 0;
    for (size_t i = 0; summary->has_factors && i < summary->calls.count; i++)
        if (summary->calls.items[i]->unmodelled && count++ < ITEMS_NAMED)
            wp_say(&list, "%s%.64s", count > 1 ? ", " : "", summary->calls.items[i]->name);
    return !count ||
           wp_summary_note(summary,
                           "The critical path does not follow waiting in %s%s, " PATH_IS_SHORT,
                           list.text, count > ITEMS_NAMED ? " and others" : "");
}

static bool note_unpaired_regions(wp_summary *summary)
{
    size_t noted = 0;
    for (size_t i = 0; noted < ITEMS_NAMED && i < summary->regions.list.count; i++) {
        const wp_region_summary *region = summary->regions.list.items[i];
        bool left_open = region->left_open && summary->complete;
        if (region->unmatched_ends > 0 &&
            !wp_summary_note(summary,
                             "Region '%s' was ended %.0f time%s without having begun; those ends "
                             "were ignored.",
                             region->name, region->unmatched_ends,
                             region->unmatched_ends == 1 ? "" : "s"))
            return false;
        if (left_open &&
            !wp_summary_note(summary,
                             "Region '%s' was still open when the measurement ended, and counts "
                             "until then.",
                             region->name))
            return false;
        noted += left_open || region->unmatched_ends > 0;
    }
    return true;
}

static bool note_remaining_hooks(wp_summary *summary)
{
    wp_sentence words = wp_say_remaining_hooks(&summary->functions);
    return !*words.text || wp_summary_note(summary, "%s", words.text);
}

static size_t count_profiled_ranks(const wp_summary *summary)
{
    size_t count = 0;
    for (size_t i = 0; i < summary->ranks.count; i++)
        count += summary->ranks.items[i].is_profiled;
    return count;
}

static bool note_unprofiled_ranks(wp_summary *summary)
{
    size_t profiled = count_profiled_ranks(summary), others = summary->ranks.count - profiled;
    if (!profiled || !others)
        return true;
    const wp_rank_summary *first = summary->ranks.items;
    while (first->is_profiled)
        first++;
    return wp_summary_note(summary,
                           "Functions were measured on only %zu of %zu ranks, and not on rank "
                           "%" PRId64 "%s. Each rank needs instrumented code, and 'functions' in "
                           "its own --measure.",
                           profiled, summary->ranks.count, first->record.rank,
                           others > 1 ? " and others" : "");
}

static bool note_time_outside_functions(wp_summary *summary)
{
    const wp_functions *functions = &summary->functions;
    bool knows_ranks = count_profiled_ranks(summary) > 0, has_workers = false;
    double useful = 0, inside = 0;
    for (size_t i = 0; i < summary->ranks.count; i++) {
        const wp_rank_summary *rank = &summary->ranks.items[i];
        if (knows_ranks && !rank->is_profiled)
            continue;
        useful += rank->useful_seconds;
        has_workers |= rank->thread_count > 1;
    }
    if (!functions->list.count || functions->lacks_waiting || !has_workers)
        return true;
    for (size_t i = 0; i < functions->list.count; i++)
        inside += functions->list.items[i]->useful_seconds;
    return inside >= 0.9 * useful ||
           wp_summary_note(summary,
                           "%s of useful time lay in no instrumented function. GCC does not "
                           "instrument the body of a parallel region.",
                           wp_say_seconds(useful - inside).text);
}

static bool (*const caveats[])(wp_summary *) = {
    note_incomplete,
    note_empty,
    note_openmp,
    note_estimated_path,
    note_unmetered_nodes,
    note_gaps,
    note_partial_energy_factors,
    note_estimate,
    note_other_jobs,
    note_missed_chains,
    note_unmodelled_calls,
    note_unpaired_regions,
    note_remaining_hooks,
    note_unprofiled_ranks,
    note_time_outside_functions,
};

/* Puts a stored note back, with its ranks unless all have it. */
static bool restore_note(wp_summary *summary, const char *note, bool is_bypass)
{
    wp_note_reach reach;
    bool whole = wp_notes_find_reach(summary, note, &reach);
    if (whole && reach.is_bypass == is_bypass && !reach.ranks.count) {
        whole = WP_ADD_COPY(summary->notes, note);
    } else if (whole && reach.is_bypass == is_bypass) {
        node_set nodes = {reach.first_node, reach.node_count};
        whole =
            wp_summary_note(summary, "%s (Only %s%s%s.)", note, name_ranks(&reach.ranks).text,
                            nodes.count ? ", on " : "", nodes.count ? name_nodes(&nodes).text : "");
    }
    free(reach.ranks.items);
    return whole;
}

bool wp_add_caveats(wp_summary *summary)
{
    __typeof__(summary->notes) stored = summary->notes;
    summary->notes = (__typeof__(stored)){0};
    bool whole = true;
    for (size_t i = 0; whole && summary->mpi_bypassed && i < stored.count; i++)
        whole = restore_note(summary, stored.items[i], true);
    for (size_t i = 0; whole && i < WP_COUNT_OF(caveats); i++)
        whole = caveats[i](summary);
    for (size_t i = 0; whole && i < stored.count; i++)
        whole = restore_note(summary, stored.items[i], false);
    free(stored.items);
    return whole;
}
