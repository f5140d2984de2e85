/* Gathers records into a summary. What follows from them is in totals.c. */
#include "analysis/summary.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* MPI has some 600 calls. */
enum { CALL_LIMIT = 4096 };

static bool no_memory(wp_error *error)
{
    return wp_fail(error, "out of memory");
}

/* Replaces a record's text, which is about to go, by a lasting copy. */
static bool keep(wp_summary *summary, const char **text, wp_error *error)
{
    *text = wp_names_keep(&summary->names, *text);
    return *text || no_memory(error);
}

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

static bool add_run(wp_summary *summary, const wp_record *record, wp_error *error)
{
    const wp_run_record *run = &record->run;
    if (summary->run.ranks)
        return wp_fail(error, "there is a second 'run' record");
    if (run->ranks > INT32_MAX || run->nodes < 1 || run->nodes > run->ranks)
        return wp_fail(error, "no run has %" PRId64 " ranks on %" PRId64 " nodes", run->ranks,
                       run->nodes);
    summary->run = *run;
    return keep(summary, &summary->run.command, error) &&
           keep(summary, &summary->run.mpi_library, error);
}

static bool add_node(wp_summary *summary, const wp_record *record, wp_error *error)
{
    if (record->node.index >= summary->run.nodes)
        return wp_fail(error, "there is no node %" PRId64 " in a run of %" PRId64,
                       record->node.index, summary->run.nodes);
    wp_node_summary *node = WP_ARRAY_ADD(summary->nodes);
    if (!node)
        return no_memory(error);
    node->index = record->node.index;
    node->name = record->node.name;
    return keep(summary, &node->name, error);
}

static bool add_rank(wp_summary *summary, const wp_record *record, wp_error *error)
{
    if (!check_rank(summary, record->rank.rank, error))
        return false;
    uint64_t key = (uint64_t)record->rank.rank;
    if (wp_map_get(&summary->known_ranks, key))
        return wp_fail(error, "rank %" PRId64 " appears twice", record->rank.rank);
    wp_rank_summary *rank = WP_ARRAY_ADD(summary->ranks);
    if (!rank || !wp_map_put(&summary->known_ranks, key, summary))
        return no_memory(error);
    rank->record = record->rank;
    rank->node = summary->nodes.count - 1;
    rank->first_thread = summary->threads.count;
    wp_node_summary *node = current_node(summary);
    node->rank_count++;
    node->elapsed_ns = WP_MAX(node->elapsed_ns, record->rank.elapsed_ns);
    return true;
}

static bool add_estimate(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_rank_summary *rank = current_rank(summary);
    if (rank->has_estimate)
        return wp_fail(error, "there is a second 'estimate' record");
    summary->path.is_estimated = rank->has_estimate = true;
    rank->estimate = record->estimate;
    return true;
}

static bool add_thread(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_thread_record *thread = WP_ARRAY_ADD(summary->threads);
    if (!thread)
        return no_memory(error);
    *thread = record->thread;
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
    if (!keep(summary, &name, error))
        return NULL;
    wp_call_summary *call = wp_map_get(&summary->calls_by_name, wp_name_key(name));
    if (call)
        return call;
    if (summary->calls.count == CALL_LIMIT) {
        wp_fail(error, "no MPI has more than %d different calls", CALL_LIMIT);
        return NULL;
    }
    call = calloc(1, sizeof *call);
    if (!call || !wp_map_put(&summary->calls_by_name, wp_name_key(name), call)) {
        free(call);
        no_memory(error);
        return NULL;
    }
    call->name = name;
    wp_call_summary **listed = WP_ARRAY_ADD(summary->calls);
    if (!listed) {
        no_memory(error);
        return NULL;
    }
    return *listed = call;
}

static void count(wp_call_figures *figures, int64_t calls, int64_t bytes, int64_t time_ns)
{
    figures->calls += (wp_total)calls;
    figures->bytes += (wp_total)bytes;
    figures->seconds += wp_seconds((double)time_ns);
}

static bool add_call(wp_summary *summary, const wp_record *record, wp_error *error)
{
    const wp_call_record *used = &record->call;
    wp_call_summary *call = find_call(summary, used->name, error);
    if (!call)
        return false;
    count(&call->total, used->calls, used->bytes, used->time_ns);
    count(&current_rank(summary)->mpi, used->calls, used->bytes, used->time_ns);
    count(&summary->mpi, used->calls, used->bytes, used->time_ns);
    return true;
}

static bool add_sizes(wp_summary *summary, const wp_record *record, wp_error *error)
{
    const wp_sizes_record *sizes = &record->sizes;
    uint64_t least = (uint64_t)sizes->least_bytes;
    if (least & (least - 1))
        return wp_fail(error, "no size bin starts at %" PRIu64 " bytes", least);
    wp_call_summary *call = find_call(summary, sizes->name, error);
    if (call)
        count(&call->sizes[least ? __builtin_ctzll(least) + 1 : 0], sizes->calls, sizes->bytes,
              sizes->time_ns);
    return call;
}

static bool add_unmodelled(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_call_summary *call = find_call(summary, record->unmodelled.name, error);
    if (call)
        call->unmodelled = true;
    return call;
}

static bool add_traffic(wp_summary *summary, const wp_record *record, wp_error *error)
{
    if (!check_rank(summary, record->traffic.peer, error))
        return false;
    wp_traffic_summary *traffic = WP_ARRAY_ADD(summary->traffic);
    if (!traffic)
        return no_memory(error);
    *traffic = (wp_traffic_summary){current_rank(summary)->record.rank, record->traffic};
    return true;
}

static bool add_energy(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_node_summary *node = current_node(summary);
    if (node->has_energy)
        return wp_fail(error, "there is a second 'energy' record");
    node->has_energy = true;
    node->energy = record->energy;
    return true;
}

static bool add_counter(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_counter_summary *counter = WP_ARRAY_ADD(summary->counters);
    if (!counter)
        return no_memory(error);
    *counter = (wp_counter_summary){summary->nodes.count - 1, record->counter};
    return keep(summary, &counter->record.name, error);
}

static bool add_gap(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_gap_summary *gap = WP_ARRAY_ADD(summary->gaps);
    if (!gap)
        return no_memory(error);
    *gap = (wp_gap_summary){summary->nodes.count - 1, record->gap};
    current_node(summary)->has_gap |= record->gap.counted != 0;
    return keep(summary, &gap->record.counter, error) && keep(summary, &gap->record.reason, error);
}

static bool add_metric(wp_summary *summary, const wp_record *record, wp_error *error)
{
    wp_plugin_metric metric = {summary->nodes.count - 1, record->metric}, *added;
    wp_metric_record *kept = &metric.record;
    if (!wp_parse_number(kept->value, &metric.value) ||
        !wp_parse_number(kept->least, &metric.least) || !wp_parse_number(kept->most, &metric.most))
        return wp_fail(error, "a number of a 'metric' record is damaged");
    kept->value = kept->least = kept->most = NULL;
    if (!keep(summary, &kept->plugin, error) || !keep(summary, &kept->name, error) ||
        !keep(summary, &kept->unit, error) || !keep(summary, &kept->scope, error))
        return false;
    if (!(added = WP_ARRAY_ADD(summary->metrics)))
        return no_memory(error);
    *added = metric;
    return true;
}

static bool add_power(wp_summary *summary, const wp_record *record, wp_error *error)
{
    (void)error;
    wp_power_add(&summary->power, record->power.begin_ns, record->power.end_ns,
                 wp_joules((double)record->power.energy_uj));
    return true;
}

static bool add_overhead(wp_summary *summary, const wp_record *record, wp_error *error)
{
    (void)error;
    double background = wp_seconds((double)record->overhead.background_ns);
    summary->has_overhead = true;
    summary->background_seconds += background;
    summary->overhead_seconds += background + wp_seconds((double)record->overhead.foreground_ns);
    return true;
}

static bool add_note(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return wp_summary_note(summary, "%s", record->note.text) || no_memory(error);
}

static bool add_exit(wp_summary *summary, const wp_record *record, wp_error *error)
{
    summary->exit_status = record->exit.status;
    return wp_summary_note(summary, "The command failed, with exit status %lld.",
                           (long long)record->exit.status) ||
           no_memory(error);
}

static bool add_site(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return wp_places_add_site(&summary->code, &summary->names, &record->site) || no_memory(error);
}

static bool add_place(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return wp_places_name(&summary->code, &summary->names, &record->place) || no_memory(error);
}

static bool add_holder(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return check_rank(summary, record->holder.rank, error) &&
           (wp_places_add_holder(&summary->code, &record->holder) || no_memory(error));
}

static bool add_region(wp_summary *summary, const wp_record *record, wp_error *error)
{
    const wp_rank_summary *rank = current_rank(summary);
    return wp_regions_add(&summary->regions, &summary->names, &record->region, rank->first_thread,
                          rank->thread_count, error);
}

static bool add_region_thread(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return wp_regions_add_thread(&summary->regions, &record->thread, error);
}

static bool add_symbol(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return wp_places_set_symbol(&summary->code, &summary->names, &record->symbol) ||
           no_memory(error);
}

static bool add_function(wp_summary *summary, const wp_record *record, wp_error *error)
{
    return wp_functions_add(&summary->functions, &summary->code, &summary->names,
                            &record->function) ||
           no_memory(error);
}

/* The record that has to come before another. */
typedef enum { OF_NOTHING, OF_RUN, OF_NODE, OF_RANK } owner;

static const struct {
    bool (*add)(wp_summary *, const wp_record *, wp_error *);
    owner part;
} handlers[WP_RECORD_KINDS] = {
    [WP_RECORD_RUN] = {add_run, OF_NOTHING},
    [WP_RECORD_NODE] = {add_node, OF_RUN},
    [WP_RECORD_RANK] = {add_rank, OF_NODE},
    [WP_RECORD_ESTIMATE] = {add_estimate, OF_RANK},
    [WP_RECORD_THREAD] = {add_thread, OF_RANK},
    [WP_RECORD_CALL] = {add_call, OF_RANK},
    [WP_RECORD_TRAFFIC] = {add_traffic, OF_RANK},
    [WP_RECORD_SIZES] = {add_sizes, OF_NODE},
    [WP_RECORD_UNMODELLED] = {add_unmodelled, OF_NODE},
    [WP_RECORD_ENERGY] = {add_energy, OF_NODE},
    [WP_RECORD_COUNTER] = {add_counter, OF_NODE},
    [WP_RECORD_GAP] = {add_gap, OF_NODE},
    [WP_RECORD_METRIC] = {add_metric, OF_NODE},
    [WP_RECORD_POWER] = {add_power, OF_NODE},
    [WP_RECORD_OVERHEAD] = {add_overhead, OF_NODE},
    [WP_RECORD_EXIT] = {add_exit, OF_RUN},
    [WP_RECORD_NOTE] = {add_note, OF_RUN},
    [WP_RECORD_SITE] = {add_site, OF_NODE},
    [WP_RECORD_PLACE] = {add_place, OF_RUN},
    [WP_RECORD_SYMBOL] = {add_symbol, OF_RUN},
    [WP_RECORD_HOLDER] = {add_holder, OF_NODE},
    [WP_RECORD_REGION] = {add_region, OF_RANK},
    [WP_RECORD_REGION_THREAD] = {add_region_thread, OF_RANK},
    [WP_RECORD_FUNCTION] = {add_function, OF_NODE},
};

static owner innermost_owner(wp_summary *summary)
{
    if (!summary->nodes.count)
        return summary->run.ranks ? OF_RUN : OF_NOTHING;
    return current_node(summary)->rank_count ? OF_RANK : OF_NODE;
}

bool wp_summary_add(void *summary, const wp_record *record, wp_error *error)
{
    if (handlers[record->kind].part > innermost_owner(summary))
        return wp_fail(error, "a '%s' record is out of place",
                       wp_record_layouts[record->kind].word);
    return !handlers[record->kind].add || handlers[record->kind].add(summary, record, error);
}

bool wp_summary_note(wp_summary *summary, const char *format, ...)
{
    char text[2 * WP_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *kept = wp_names_keep(&summary->names, text);
    if (!kept || wp_map_get(&summary->known_notes, wp_name_key(kept)))
        return kept;
    const char **note = WP_ARRAY_ADD(summary->notes);
    if (note)
        *note = kept;
    return note && wp_map_put(&summary->known_notes, wp_name_key(kept), summary);
}

void wp_summary_release(wp_summary *summary)
{
    void *arrays[] = {summary->nodes.items,      summary->ranks.items,   summary->threads.items,
                      summary->calls.items,      summary->traffic.items, summary->counters.items,
                      summary->gaps.items,       summary->notes.items,   summary->missing.items,
                      summary->unfinished.items, summary->beside.items,  summary->metrics.items};
    for (size_t i = 0; i < WP_COUNT_OF(arrays); i++)
        free(arrays[i]);
    wp_map_clear(&summary->calls_by_name, free);
    wp_map_clear(&summary->known_ranks, NULL);
    wp_map_clear(&summary->known_notes, NULL);
    wp_places_release(&summary->code);
    wp_functions_release(&summary->functions);
    wp_regions_release(&summary->regions);
    wp_names_release(&summary->names);
    *summary = (wp_summary){0};
}
