#include "output/json/sections.h"

#include "output/json/efficiency.h"
#include "output/json/places.h"
#include "output/json/values.h"
#include "settings/settings.h"

enum { JSON_FORMAT = 1 };

static json_t *format(const wp_summary *summary)
{
    (void)summary;
    return json_integer(JSON_FORMAT);
}

static json_t *rank_ranges(const wp_rank_ranges *ranges)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ranges->count; i++)
        list = append(list, json_pack("[II]", (json_int_t)ranges->items[i].first,
                                      (json_int_t)ranges->items[i].last));
    return list;
}

static json_t *run(const wp_summary *summary)
{
    const wp_run_record *record = &summary->run;
    json_t *measure = json_array();
    for (int kind = 0; kind < WP_MEASURE_KINDS; kind++)
        if (record->measure & (1 << kind))
            measure = append(measure, json_string(wp_measure_names[kind]));
    json_t *object = json_object();
    object = put(object, "ranks", json_integer(record->ranks));
    object = put(object, "threads", total_if(summary->has_time, summary->threads.count));
    object = put(object, "nodes", json_integer(record->nodes));
    object = put(object, "seconds", seconds_if(summary->has_time, summary->rungs.elapsed_ns));
    object = put(object, "complete", json_boolean(summary->complete));
    object = put(object, "command", json_string(record->command));
    object = put(object, "mpi_library",
                 wp_summary_saw_mpi(summary) ? json_string(record->mpi_library) : json_null());
    object = put(object, "started_unix_seconds", json_integer(record->started_unix_s));
    object = put(object, "measure", measure);
    object = put(object, "missing_ranks", rank_ranges(&summary->missing));
    return put(object, "unfinished_ranks", rank_ranges(&summary->unfinished));
}

static json_t *energy(const wp_summary *summary)
{
    bool known = summary->has_energy;
    json_t *object = json_object();
    object = put(object, "joules", real_if(known, wp_ladder_total(&summary->joules)));
    object = put(object, "useful_joules",
                 real_if(known && summary->has_useful, wp_ladder_useful(&summary->joules)));
    object = put(object, "measured", flag_if(known, !summary->estimated_nodes));
    return put(object, "at_least", flag_if(known, summary->energy_at_least));
}

static json_t *rungs(bool known, const wp_ladder *ladder)
{
    json_t *list = known ? json_array() : json_null();
    for (int k = 0; known && k < WP_RUNG_COUNT; k++)
        list = append(list, json_real(ladder->rung[k]));
    return list;
}

static json_t *model(const wp_summary *summary)
{
    json_t *unmodelled = json_array();
    for (size_t i = 0; i < summary->calls.count; i++)
        if (summary->calls.items[i]->unmodelled)
            unmodelled = append(unmodelled, json_string(summary->calls.items[i]->name));
    json_t *object = json_object();
    object = put(object, "ladder_seconds", rungs(summary->has_factors, &summary->thread_seconds));
    object = put(object, "ladder_joules", rungs(summary->has_energy_factors, &summary->joules));
    object = put(object, "critical_path_seconds",
                 seconds_if(summary->has_factors, summary->rungs.critical_path_ns));
    object =
        put(object, "followed_share", real_if(summary->has_factors, summary->path.followed_share));
    object = put(object, "critical_path_uncertainty_seconds",
                 seconds_if(summary->has_factors, summary->path.uncertainty_ns));
    object = put(object, "factor_uncertainty", wp_json_factor_uncertainty(summary));
    object = put(object, "missed_clocks", total_if(summary->has_useful, summary->missed_chains));
    object = put(object, "unmodelled_calls", unmodelled);
    return put(object, "openmp_unobserved", json_boolean(summary->openmp_unobserved));
}

static json_t *put_call_figures(json_t *object, const wp_call_figures *figures)
{
    object = put(object, "calls", total_if(true, figures->calls));
    object = put(object, "bytes", total_if(true, figures->bytes));
    return put(object, "seconds", json_real(figures->seconds));
}

static json_t *size_histogram(const wp_call_summary *call)
{
    json_t *bins = json_array();
    for (int bin = 0; bin < WP_SUMMARY_SIZE_BINS; bin++) {
        json_int_t least = bin ? INT64_C(1) << (bin - 1) : 0;
        if (call->sizes[bin].calls > 0)
            bins = append(
                bins, put_call_figures(json_pack("{sI}", "least_bytes", least), &call->sizes[bin]));
    }
    return bins;
}

static json_t *mpi(const wp_summary *summary)
{
    json_t *object = summary->has_mpi ? json_object() : json_null();
    for (size_t i = 0; summary->has_mpi && i < summary->calls.count; i++) {
        const wp_call_summary *call = summary->calls.items[i];
        json_t *figures = put_call_figures(json_object(), &call->total);
        object = put(object, call->name, put(figures, "sizes", size_histogram(call)));
    }
    return object;
}

static json_t *notes(const wp_summary *summary)
{
    json_t *list = json_array();
    for (size_t i = 0; i < summary->notes.count; i++)
        list = append(list, json_string(summary->notes.items[i]));
    return list;
}

static ptrdiff_t count_nodes(const wp_summary *summary)
{
    return (ptrdiff_t)summary->nodes.count;
}

static json_t *node_item(const wp_summary *summary, size_t index)
{
    const wp_node_summary *node = &summary->nodes.items[index];
    bool known = summary->has_energy && node->has_energy, measured = node->energy.measured;
    json_t *object =
        json_pack("{sI ss sI sI}", "node", (json_int_t)node->index, "name", node->name, "ranks",
                  (json_int_t)node->rank_count, "threads", (json_int_t)node->thread_count);
    object = put(object, "joules", real_if(known, node->joules));
    object = put(object, "measured", flag_if(known, measured));
    object = put(object, "at_least", flag_if(known, node->has_gap || !summary->complete));
    object =
        put(object, "idle_watts", real_if(known && !measured, (double)node->energy.idle_mw / 1e3));
    object =
        put(object, "busy_watts", real_if(known && !measured, (double)node->energy.busy_mw / 1e3));
    return put(object, "others_cpu_seconds",
               seconds_if(known && measured, node->energy.others_cpu_ns));
}

/* An object that starts by saying which node it is about. */
static json_t *on_node(const wp_summary *summary, size_t node)
{
    return json_pack("{sI}", "node", (json_int_t)summary->nodes.items[node].index);
}

static ptrdiff_t count_ranks(const wp_summary *summary)
{
    return (ptrdiff_t)summary->ranks.count;
}

static json_t *rank_item(const wp_summary *summary, size_t index)
{
    const wp_rank_summary *rank = &summary->ranks.items[index];
    bool metered = summary->has_energy && summary->nodes.items[rank->node].has_energy;
    json_t *object = on_node(summary, rank->node);
    object = put(object, "rank", json_integer(rank->record.rank));
    object = put(object, "threads", json_integer((json_int_t)rank->thread_count));
    object = put(object, "seconds", seconds_if(true, rank->record.elapsed_ns));
    object = put(object, "useful_seconds", real_if(summary->has_useful, rank->useful_seconds));
    object = put(object, "joules", real_if(metered, rank->joules));
    object = put(object, "useful_joules", real_if(metered && summary->has_useful, rank->useful_j));
    return put(object, "mpi",
               summary->has_mpi ? put_call_figures(json_object(), &rank->mpi) : json_null());
}

static ptrdiff_t count_traffic(const wp_summary *summary)
{
    return summary->has_mpi ? (ptrdiff_t)summary->traffic.count : -1;
}

static json_t *traffic_item(const wp_summary *summary, size_t index)
{
    const wp_traffic_summary *traffic = &summary->traffic.items[index];
    return json_pack("{sI sI sI sI}", "from", (json_int_t)traffic->sender, "to",
                     (json_int_t)traffic->record.peer, "messages",
                     (json_int_t)traffic->record.messages, "bytes",
                     (json_int_t)traffic->record.bytes);
}

static ptrdiff_t count_counters(const wp_summary *summary)
{
    return (ptrdiff_t)summary->counters.count;
}

static json_t *counter_item(const wp_summary *summary, size_t index)
{
    const wp_counter_record *counter = &summary->counters.items[index].record;
    json_t *object = on_node(summary, summary->counters.items[index].node);
    object = put(object, "name", json_string(counter->name));
    object = put(object, "counted_joules", json_real(wp_joules((double)counter->counted_uj)));
    return put(object, "beside_joules", json_real(wp_joules((double)counter->beside_uj)));
}

static ptrdiff_t count_gaps(const wp_summary *summary)
{
    return (ptrdiff_t)summary->gaps.count;
}

static json_t *gap_item(const wp_summary *summary, size_t index)
{
    const wp_gap_record *gap = &summary->gaps.items[index].record;
    json_t *object = on_node(summary, summary->gaps.items[index].node);
    object = put(object, "counter", json_string(gap->counter));
    object = put(object, "reason", json_string(gap->reason));
    object = put(object, "counted", json_boolean(gap->counted));
    object = put(object, "begin_seconds", seconds_if(true, gap->begin_ns));
    object = put(object, "seconds", seconds_if(true, gap->duration_ns));
    return put(object, "spells", json_integer(gap->count));
}

static ptrdiff_t count_metrics(const wp_summary *summary)
{
    return (ptrdiff_t)summary->metrics.count;
}

static json_t *metric_item(const wp_summary *summary, size_t index)
{
    const wp_plugin_metric *metric = &summary->metrics.items[index];
    const wp_metric_record *record = &metric->record;
    json_t *object = on_node(summary, metric->node);
    object = put(object, "rank", json_integer(record->rank));
    object = put(object, "plugin", json_string(record->plugin));
    object = put(object, "name", json_string(record->name));
    object = put(object, "unit", json_string(record->unit));
    object = put(object, "scope", json_string(record->scope));
    object = put(object, "samples", json_integer(record->samples));
    object = put(object, "total", real_if(record->samples && record->is_total, metric->value));
    object = put(object, "mean", real_if(record->samples && !record->is_total, metric->value));
    object = put(object, "least", real_if(record->samples, metric->least));
    return put(object, "most", real_if(record->samples, metric->most));
}

static ptrdiff_t count_power(const wp_summary *summary)
{
    return (ptrdiff_t)summary->power_bins;
}

static json_t *power_item(const wp_summary *summary, size_t index)
{
    return json_pack("{sf sf}", "end_seconds",
                     wp_seconds((double)wp_power_end_ns(&summary->power, index)), "watts",
                     wp_power_watts(&summary->power, index));
}

static json_t *cost(const wp_summary *summary)
{
    double kwh = wp_kwh(wp_ladder_total(&summary->joules));
    bool has_price = summary->has_energy && summary->price_per_kwh > 0;
    json_t *object = put(json_object(), "money", real_if(has_price, kwh * summary->price_per_kwh));
    object = put(object, "currency",
                 has_price && *summary->currency ? json_string(summary->currency) : json_null());
    return put(object, "co2_grams",
               real_if(summary->has_energy && summary->co2_grams_per_kwh > 0,
                       kwh * summary->co2_grams_per_kwh));
}

static json_t *overhead(const wp_summary *summary)
{
    bool known = wp_overhead_share(summary) >= 0;
    json_t *object =
        put(json_object(), "estimated_seconds", real_if(known, summary->overhead_seconds));
    object = put(object, "background_seconds", real_if(known, summary->background_seconds));
    return put(object, "estimated_share", real_if(known, wp_overhead_share(summary)));
}

const wp_json_section wp_json_sections[] = {
    {"format", .value = format},
    {"run", .value = run},
    {"energy", .value = energy},
    {"cost", .value = cost},
    {"overhead", .value = overhead},
    {"efficiency", .value = wp_json_efficiency},
    {"losses", .value = wp_json_losses},
    {"largest_loss", .value = wp_json_largest_loss},
    {"bounds", .value = wp_json_bounds},
    {"model", .value = model},
    {"mpi", .value = mpi},
    {"functions", .count = wp_json_count_functions, .item = wp_json_function},
    {"regions", .count = wp_json_count_regions, .item = wp_json_region},
    {"sites", .count = wp_json_count_sites, .item = wp_json_site},
    {"critical_path_ranks", .value = wp_json_holders},
    {"notes", .value = notes},
    {"nodes", .count = count_nodes, .item = node_item},
    {"counters", .count = count_counters, .item = counter_item},
    {"gaps", .count = count_gaps, .item = gap_item},
    {"metrics", .count = count_metrics, .item = metric_item},
    {"power", .count = count_power, .item = power_item},
    {"ranks", .count = count_ranks, .item = rank_item},
    {"traffic", .count = count_traffic, .item = traffic_item},
};

const size_t wp_json_section_count = WP_COUNT_OF(wp_json_sections);
