/* Gathers records into a summary. What follows from them is in totals.c. */
#include "analysis/summary.h"

#include "analysis/notes.h"
#include "analysis/parts/lists.h"
#include "base/clock.h"
#include "base/secrets.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI has some 600 calls. */
enum { CALL_LIMIT = 4096 };

static wp_node_summary *current_node(wp_summary *summary)
{
    return &summary->nodes.items[summary->nodes.count - 1];
}

static wp_rank_summary *current_rank(wp_summary *summary)
{
    return &summary->ranks.items[summary->ranks.count - 1];
}

static bool check_rank(const wp_summary *summary, int64_t rank, wp_error *error)
{
    return rank < summary->run.ranks ||
           wp_fail(error, "there is no rank %" PRId64 " in a run of %" PRId64, rank,
                   summary->run.ranks);
}

static bool add_run(wp_summary *summary, const wp_run_record *run, wp_error *error)
{
    if (summary->run.ranks)
        return wp_fail(error, "there is a second 'run' record");
    if (run->ranks > INT32_MAX || run->nodes < 1 || run->nodes > run->ranks)
        return wp_fail(error, "no run has %" PRId64 " ranks on %" PRId64 " nodes", run->ranks,
                       run->nodes);
    summary->run = *run;
    /* An older release may have stored secrets. */
    char *command = strdup(run->command);
    if (command)
        wp_hide_secrets(command);
    summary->run.command = command ? wp_names_keep(&summary->names, command) : NULL;
    free(command);
    return summary->run.command;
}

static bool add_node(wp_summary *summary, const wp_node_record *node, wp_error *error)
{
    if (node->index >= summary->run.nodes)
        return wp_fail(error, "there is no node %" PRId64 " in a run of %" PRId64, node->index,
                       summary->run.nodes);
    wp_frame_tree_begin_node(&summary->stacks);
    return WP_ADD_COPY(summary->nodes, (wp_node_summary){node->index, node->name});
}

static bool add_rank(wp_summary *summary, const wp_rank_record *record, wp_error *error)
{
    if (!check_rank(summary, record->rank, error))
        return false;
    if (wp_map_get(&summary->known_ranks, (uint64_t)record->rank))
        return wp_fail(error, "rank %" PRId64 " appears twice", record->rank);
    wp_rank_summary rank = {*record, .node = summary->nodes.count - 1, summary->threads.count,
                            .usage = {WP_UNKNOWN, WP_UNKNOWN, WP_UNKNOWN}};
    if (!WP_ADD_COPY(summary->ranks, rank))
        return false;
    wp_node_summary *node = current_node(summary);
    node->rank_count++;
    node->has_unfinished_rank |= !record->finished;
    wp_sites_add_rank(&summary->sites, rank.node, record);
    node->elapsed_ns = WP_MAX(node->elapsed_ns, record->elapsed_ns);
    return wp_map_put(&summary->known_ranks, (uint64_t)record->rank, summary);
}

static bool add_estimate(wp_summary *summary, const wp_estimate_record *estimate, wp_error *error)
{
    wp_rank_summary *rank = current_rank(summary);
    if (rank->has_estimate)
        return wp_fail(error, "there is a second 'estimate' record");
    rank->estimate = *estimate;
    return summary->path.is_estimated = rank->has_estimate = true;
}

static bool add_thread(wp_summary *summary, const wp_thread_record *thread)
{
    if (!WP_ADD_COPY(summary->threads, *thread))
        return false;
    double joules = wp_joules((double)thread->useful_uj + (double)thread->waiting_uj);
    wp_rank_summary *rank = current_rank(summary);
    rank->thread_count++;
    rank->most_useful_ns = WP_MAX(rank->most_useful_ns, thread->useful_ns);
    rank->useful_seconds += wp_seconds((double)thread->useful_ns);
    rank->useful_j += wp_joules((double)thread->useful_uj);
    rank->joules += joules;
    current_node(summary)->thread_count++;
    current_node(summary)->joules += joules;
    return true;
}

static wp_call_summary *find_call(wp_summary *summary, const char *name, wp_error *error)
{
    wp_call_summary *call = wp_map_get(&summary->calls_by_name, wp_name_key(name));
    if (!call && summary->calls.count == CALL_LIMIT)
        wp_fail(error, "no MPI has more than %d different calls", CALL_LIMIT);
    else if (!call)
        call =
            WP_ADD_KEYED(summary->calls, &summary->calls_by_name, wp_name_key(name), sizeof *call);
    if (call)
        call->name = name;
    return call;
}

static void count(wp_call_figures *figures, int64_t calls, int64_t bytes, int64_t time_ns)
{
    figures->calls += (wp_total)calls;
    figures->bytes += (wp_total)bytes;
    figures->seconds += wp_seconds((double)time_ns);
}

static bool add_call(wp_summary *summary, const wp_call_record *used, wp_error *error)
{
    wp_call_summary *call = find_call(summary, used->name, error);
    if (!call)
        return false;
    count(&call->total, used->calls, used->bytes, used->time_ns);
    count(&current_rank(summary)->mpi, used->calls, used->bytes, used->time_ns);
    count(&summary->mpi, used->calls, used->bytes, used->time_ns);
    return true;
}

static bool add_sizes(wp_summary *summary, const wp_sizes_record *sizes, wp_error *error)
{
    uint64_t least = (uint64_t)sizes->least_bytes;
    if (least & (least - 1))
        return wp_fail(error, "no size bin starts at %" PRIu64 " bytes", least);
    wp_call_summary *call = find_call(summary, sizes->name, error);
    if (call)
        count(&call->sizes[least ? __builtin_ctzll(least) + 1 : 0], sizes->calls, sizes->bytes,
              sizes->time_ns);
    return call;
}

static bool add_unmodelled(wp_summary *summary, const char *name, wp_error *error)
{
    wp_call_summary *call = find_call(summary, name, error);
    if (call)
        call->unmodelled = true;
    return call;
}

static bool add_energy(wp_node_summary *node, const wp_energy_record *energy, wp_error *error)
{
    if (node->has_energy)
        return wp_fail(error, "there is a second 'energy' record");
    node->energy = *energy;
    return node->has_energy = true;
}

static bool add_metric(wp_summary *summary, const wp_metric_record *record, wp_error *error)
{
    wp_plugin_metric metric = {summary->nodes.count - 1, *record};
    if (!wp_parse_number(record->value, &metric.value) ||
        !wp_parse_number(record->least, &metric.least) ||
        !wp_parse_number(record->most, &metric.most))
        return wp_fail(error, "a number of a 'metric' record is damaged");
    return WP_ADD_COPY(summary->metrics, metric);
}

static bool add_overhead(wp_summary *summary, const wp_overhead_record *overhead)
{
    double background = wp_seconds((double)overhead->background_ns);
    summary->background_seconds += background;
    summary->overhead_seconds += background + wp_seconds((double)overhead->foreground_ns);
    return summary->has_overhead = true;
}

static bool add_sampled(wp_summary *summary, const wp_record *record, wp_error *error)
{
    size_t frame;
    switch (record->kind) {
    case WP_RECORD_SAMPLING:
        current_rank(summary)->sampling = record->sampling;
        return current_rank(summary)->is_sampled = true;
    case WP_RECORD_MODULE:
        return WP_ADD_COPY(summary->stacks.node_modules, record->module);
    case WP_RECORD_FRAME:
        return wp_frame_tree_add(&summary->stacks, &record->frame, error);
    case WP_RECORD_SCOPE:
        return wp_places_add_scope(&summary->stacks.code, &record->scope, error);
    case WP_RECORD_TICKS:
        current_node(summary)->has_ticks = true;
        return check_rank(summary, record->ticks.rank, error) &&
               wp_tick_log_begin_thread(&summary->ticks, &record->ticks, error);
    case WP_RECORD_TICK:
        return wp_frame_tree_find(&summary->stacks, record->tick.frame, &frame, error) &&
               wp_tick_log_add(&summary->ticks, &record->tick, frame, error);
    default:
        return wp_fail(error, "a '%s' record is out of place",
                       wp_record_layouts[record->kind].word);
    }
}

static bool add_to_whole(wp_node_whole *whole, const wp_record *record)
{
    if (record->kind == WP_RECORD_WHOLE)
        whole->span = record->whole;
    else
        *(record->kind == WP_RECORD_BEFORE ? &whole->before : &whole->after) = record->after;
    whole->has_span |= record->kind == WP_RECORD_WHOLE;
    whole->has_after |= record->kind == WP_RECORD_AFTER;
    return true;
}

/* The record's texts are kept ones. A failure that leaves `error` alone is want of memory. */
/*
 * An interval stays open until a counter moves, so one that is mostly a gap says nothing of the
 * power. Of a gap in several spells, only the first begin is known.
 */
static void add_power(wp_summary *summary, size_t node, const wp_power_record *power)
{
    bool has_gap = false;
    for (size_t i = summary->gaps.count; i-- && summary->gaps.items[i].node == node;) {
        const wp_gap_record *gap = &summary->gaps.items[i].record;
        if (!gap->counted || gap->begin_ns >= power->end_ns)
            continue;
        if (gap->count == 1 && gap->begin_ns >= power->begin_ns &&
            gap->duration_ns <= power->end_ns - gap->begin_ns &&
            gap->duration_ns > (power->end_ns - power->begin_ns) / 2)
            return;
        has_gap |= gap->count > 1 || gap->duration_ns > power->begin_ns - gap->begin_ns;
    }
    wp_power_add(&summary->power, power->begin_ns, power->end_ns,
                 wp_joules((double)power->energy_uj), has_gap);
}

static bool add_record(wp_summary *summary, const wp_record *record, wp_error *error)
{
    size_t node = summary->nodes.count - 1;
    switch (record->kind) {
    case WP_RECORD_RUN:
        return add_run(summary, &record->run, error);
    case WP_RECORD_NODE:
        return add_node(summary, &record->node, error);
    case WP_RECORD_SAVED:
        current_node(summary)->saved = record->saved;
        return current_node(summary)->is_saved_early = true;
    case WP_RECORD_RANK:
        return add_rank(summary, &record->rank, error);
    case WP_RECORD_ESTIMATE:
        return add_estimate(summary, &record->estimate, error);
    case WP_RECORD_THREAD:
        return add_thread(summary, &record->thread);
    case WP_RECORD_CALL:
        return add_call(summary, &record->call, error);
    case WP_RECORD_TRAFFIC:
        return check_rank(summary, record->traffic.peer, error) &&
               WP_ADD_COPY(
                   summary->traffic,
                   (wp_traffic_summary){current_rank(summary)->record.rank, record->traffic});
    case WP_RECORD_SIZES:
        return add_sizes(summary, &record->sizes, error);
    case WP_RECORD_UNMODELLED:
        return add_unmodelled(summary, record->unmodelled.name, error);
    case WP_RECORD_ENERGY:
        return add_energy(current_node(summary), &record->energy, error);
    case WP_RECORD_COUNTER:
        return WP_ADD_COPY(summary->counters, (wp_counter_summary){node, record->counter});
    case WP_RECORD_GPU:
        return WP_ADD_COPY(summary->gpus, (wp_gpu_summary){node, record->gpu});
    case WP_RECORD_WHOLE:
    case WP_RECORD_BEFORE:
    case WP_RECORD_AFTER:
        return add_to_whole(&current_node(summary)->whole, record);
    case WP_RECORD_GAP:
        current_node(summary)->has_gap |= record->gap.counted != 0;
        return WP_ADD_COPY(summary->gaps, (wp_gap_summary){node, record->gap});
    case WP_RECORD_CPU_WAIT:
        current_rank(summary)->cpu_wait = record->cpu_wait;
        return current_rank(summary)->has_cpu_wait = true;
    case WP_RECORD_USAGE:
        current_rank(summary)->usage = record->usage;
        return true;
    case WP_RECORD_CPUS:
        current_node(summary)->cpus = record->cpus;
        return current_node(summary)->has_cpus = true;
    case WP_RECORD_SHARED_CPUS:
        return WP_ADD_COPY(summary->cpu_wait.shared, (wp_shared_cpus){node, record->shared_cpus});
    case WP_RECORD_METRIC:
        return add_metric(summary, &record->metric, error);
    case WP_RECORD_POWER:
        add_power(summary, node, &record->power);
        return true;
    case WP_RECORD_OVERHEAD:
        return add_overhead(summary, &record->overhead);
    case WP_RECORD_EXIT:
        summary->exit_status = record->exit.status;
        return wp_summary_note(summary, "The command failed, with exit status %" PRId64 ".",
                               record->exit.status);
    case WP_RECORD_NOTE:
        return wp_notes_add(summary, &record->note);
    case WP_RECORD_BYPASS:
        return wp_notes_add_bypass(summary, &record->bypass);
    case WP_RECORD_SITE:
        return wp_sites_add(&summary->sites, &summary->code, node, &record->site);
    case WP_RECORD_STAND:
    case WP_RECORD_AWAITED:
        return wp_stands_add(&summary->stands, &summary->code, current_rank(summary)->record.rank,
                             record, error);
    case WP_RECORD_PLACE:
        return wp_places_name(&summary->code, &record->place);
    case WP_RECORD_SYMBOL:
        return wp_places_set_symbol(&summary->code, &record->symbol);
    case WP_RECORD_HOLDER:
        return check_rank(summary, record->holder.rank, error) &&
               wp_holders_add(&summary->holders, &record->holder);
    case WP_RECORD_REGION:
        return wp_regions_add(&summary->regions, &record->region,
                              current_rank(summary)->first_thread,
                              current_rank(summary)->thread_count);
    case WP_RECORD_REGION_THREAD:
        return wp_regions_add_thread(&summary->regions, &record->thread, error);
    case WP_RECORD_PROFILED:
        return current_rank(summary)->is_profiled = true;
    case WP_RECORD_FUNCTION:
        return wp_functions_add(&summary->functions, &summary->code, &record->function);
    default:
        return add_sampled(summary, record, error);
    }
}

/* Replaces a record's texts, which are about to go, by lasting copies. A note is cut first. */
static bool keep_texts(wp_names *names, wp_record *record)
{
    for (const wp_field *field = wp_record_layouts[record->kind].fields; field->type; field++) {
        const char **text = (void *)((char *)record + WP_FIELDS_OFFSET + field->offset);
        if (field->type == WP_FIELD_TEXT && record->kind != WP_RECORD_NOTE &&
            !(*text = wp_names_keep(names, *text ? *text : "")))
            return false;
    }
    return true;
}

static wp_record_owner innermost_owner(wp_summary *summary)
{
    if (!summary->nodes.count)
        return summary->run.ranks ? WP_OF_RUN : WP_OF_NOTHING;
    return current_node(summary)->rank_count ? WP_OF_RANK : WP_OF_NODE;
}

bool wp_summary_add(void *context, const wp_record *record, wp_error *error)
{
    wp_summary *summary = context;
    const wp_record_layout *layout = &wp_record_layouts[record->kind];
    if (layout->owner > innermost_owner(summary))
        return wp_fail(error, "a '%s' record is out of place", layout->word);
    wp_record kept = *record;
    *error->text = '\0';
    if (keep_texts(&summary->names, &kept) && add_record(summary, &kept, error))
        return true;
    return !*error->text && wp_fail(error, "out of memory");
}

static void release(wp_summary *summary)
{
    void *arrays[] = {summary->nodes.items,      summary->ranks.items,   summary->threads.items,
                      summary->calls.items,      summary->traffic.items, summary->counters.items,
                      summary->gaps.items,       summary->notes.items,   summary->missing.items,
                      summary->unfinished.items, summary->beside.items,  summary->metrics.items,
                      summary->gpus.items};
    for (size_t i = 0; i < WP_COUNT_OF(arrays); i++)
        free(arrays[i]);
    free(summary->cpu_wait.shared.items);
    free(summary->steps.rows.items);
    wp_map_clear(&summary->calls_by_name, free);
    wp_map_clear(&summary->known_ranks, NULL);
    wp_map_clear(&summary->known_notes, NULL);
    wp_notes_release(summary);
    wp_places_release(&summary->code);
    wp_sites_release(&summary->sites);
    wp_stands_release(&summary->stands);
    wp_holders_release(&summary->holders);
    wp_functions_release(&summary->functions);
    wp_frame_tree_release(&summary->stacks);
    wp_tick_log_release(&summary->ticks);
    wp_profile_release(&summary->profile);
    wp_regions_release(&summary->regions);
    wp_names_release(&summary->names);
    *summary = (wp_summary){0};
}

void wp_summary_release(wp_summary *summary)
{
    if (summary->latest)
        release(summary->latest);
    free(summary->latest);
    free(summary->all_steps);
    release(summary);
}
