#include "output/json/sections.h"

#include "output/json/cpu_wait.h"
#include "output/json/efficiency.h"
#include "output/json/energy.h"
#include "output/json/hotspots.h"
#include "output/json/standing.h"
#include "output/json/steps.h"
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

json_t *wp_json_run(const wp_summary *summary)
{
    const wp_run_record *record = &summary->run;
    json_t *measure = json_array();
    for (int kind = 0; kind < WP_MEASURE_KINDS; kind++)
        if (record->measure & (1 << kind))
            measure = append(measure, json_string(wp_measure_names[kind]));
    return OBJECT(
        {"ranks", json_integer(record->ranks)},
        {"threads", total_if(summary->has_time, summary->threads.count)},
        {"nodes", json_integer(record->nodes)},
        {"seconds", seconds_if(summary->has_time, summary->rungs.elapsed_ns)},
        {"stopped_seconds",
         seconds_if(summary->has_time && summary->stopped_ns != WP_UNKNOWN, summary->stopped_ns)},
        {"whole_seconds", real_if(summary->whole.is_known, summary->whole.seconds)},
        {"jobs", json_integer((json_int_t)summary->whole.jobs)},
        {"cpu_wait_seconds", real_if(summary->cpu_wait.is_known, summary->cpu_wait.seconds)},
        {"complete", json_boolean(summary->complete)},
        {"partial", json_boolean(summary->is_partial)}, {"command", json_string(record->command)},
        {"user", text_or_null(record->user)}, {"account", text_or_null(record->account)},
        {"scheduler", text_or_null(record->scheduler)}, {"job_id", text_or_null(record->job_id)},
        {"step_id", text_or_null(record->step_id)},
        {"array_job_id", text_or_null(record->array_job_id)},
        {"array_task_id", text_or_null(record->array_task_id)},
        {"mpi_library",
         wp_summary_saw_mpi(summary) ? json_string(record->mpi_library) : json_null()},
        {"started_unix_seconds", json_integer(record->started_unix_s)}, {"measure", measure},
        {"missing_ranks", rank_ranges(&summary->missing)},
        {"unfinished_ranks", rank_ranges(&summary->unfinished)});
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
    return OBJECT({"ladder_seconds", rungs(summary->has_factors, &summary->thread_seconds)},
                  {"ladder_joules", rungs(summary->has_energy_factors, &summary->joules)},
                  {"critical_path_seconds",
                   seconds_if(summary->has_factors, summary->rungs.critical_path_ns)},
                  {"followed_share", real_if(summary->has_factors, summary->path.followed_share)},
                  {"critical_path_uncertainty_seconds",
                   seconds_if(summary->has_factors, summary->path.uncertainty_ns)},
                  {"factor_uncertainty", wp_json_factor_uncertainty(summary)},
                  {"missed_clocks", total_if(summary->has_useful, summary->missed_chains)},
                  {"unmodelled_calls", unmodelled},
                  {"openmp_unobserved", json_boolean(summary->openmp_unobserved)});
}

static json_t *put_call_figures(json_t *object, const wp_call_figures *figures)
{
    return PUT_ALL(object, {"calls", total_if(true, figures->calls)},
                   {"bytes", total_if(true, figures->bytes)},
                   {"seconds", json_real(figures->seconds)});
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

static json_t *node_item(const wp_summary *summary, size_t index)
{
    const wp_node_summary *node = &summary->nodes.items[index];
    bool known = summary->has_energy && node->has_energy, measured = node->energy.measured;
    return OBJECT(
        {"node", json_integer((json_int_t)node->index)}, {"name", json_string(node->name)},
        {"ranks", json_integer((json_int_t)node->rank_count)},
        {"threads", json_integer((json_int_t)node->thread_count)},
        {"cpus", wp_json_node_cpus(node)}, {"joules", real_if(known, node->joules)},
        {"measured", flag_if(known, measured)},
        {"at_least", flag_if(known, node->has_gap || !summary->complete)},
        {"apportioned", flag_if(known, node->whole.span.apportioned)},
        {"idle_watts", real_if(known && !measured, (double)node->energy.idle_mw / 1e3)},
        {"busy_watts", real_if(known && !measured, (double)node->energy.busy_mw / 1e3)},
        {"others_cpu_seconds", seconds_if(known && measured, node->energy.others_cpu_ns)});
}

static json_t *bytes_if_known(int64_t bytes)
{
    return total_if(bytes >= 0, (wp_total)bytes);
}

static json_t *rank_item(const wp_summary *summary, size_t index)
{
    const wp_rank_summary *rank = &summary->ranks.items[index];
    bool metered = summary->has_energy && summary->nodes.items[rank->node].has_energy;
    return PUT_ALL(
        on_node(summary, rank->node), {"rank", json_integer(rank->record.rank)},
        {"threads", json_integer((json_int_t)rank->thread_count)},
        {"seconds", seconds_if(true, rank->record.elapsed_ns)},
        {"useful_seconds", real_if(summary->has_useful, rank->useful_seconds)},
        {"cpu_wait_seconds", seconds_if(rank->has_cpu_wait, rank->cpu_wait.wait_ns)},
        {"joules", real_if(metered, rank->joules)},
        {"useful_joules", real_if(metered && summary->has_useful, rank->useful_j)},
        {"read_bytes", bytes_if_known(rank->usage.read_bytes)},
        {"written_bytes", bytes_if_known(rank->usage.written_bytes)},
        {"peak_memory_bytes", bytes_if_known(rank->usage.peak_bytes)},
        {"mpi", summary->has_mpi ? put_call_figures(json_object(), &rank->mpi) : json_null()});
}

static json_t *traffic_item(const wp_summary *summary, size_t index)
{
    const wp_traffic_summary *traffic = &summary->traffic.items[index];
    return json_pack("{sI sI sI sI}", "from", (json_int_t)traffic->sender, "to",
                     (json_int_t)traffic->record.peer, "messages",
                     (json_int_t)traffic->record.messages, "bytes",
                     (json_int_t)traffic->record.bytes);
}

static json_t *gap_item(const wp_summary *summary, size_t index)
{
    const wp_gap_record *gap = &summary->gaps.items[index].record;
    return PUT_ALL(
        on_node(summary, summary->gaps.items[index].node), {"counter", json_string(gap->counter)},
        {"reason", json_string(gap->reason)}, {"counted", json_boolean(gap->counted)},
        {"begin_seconds", seconds_if(true, gap->begin_ns)},
        {"seconds", seconds_if(true, gap->duration_ns)}, {"spells", json_integer(gap->count)});
}

static json_t *metric_item(const wp_summary *summary, size_t index)
{
    const wp_plugin_metric *metric = &summary->metrics.items[index];
    const wp_metric_record *record = &metric->record;
    return PUT_ALL(on_node(summary, metric->node), {"rank", json_integer(record->rank)},
                   {"plugin", json_string(record->plugin)}, {"name", json_string(record->name)},
                   {"unit", json_string(record->unit)}, {"scope", json_string(record->scope)},
                   {"samples", json_integer(record->samples)},
                   {"total", real_if(record->samples && record->is_total, metric->value)},
                   {"mean", real_if(record->samples && !record->is_total, metric->value)},
                   {"least", real_if(record->samples, metric->least)},
                   {"most", real_if(record->samples, metric->most)});
}

static json_t *power_item(const wp_summary *summary, size_t index)
{
    wp_power_step step = wp_power_step_at(&summary->power, index);
    return OBJECT({"end_seconds", seconds_if(true, step.end_ns)},
                  {"watts", real_if(step.is_known, step.watts)},
                  {"at_least", json_boolean(step.at_least)});
}

static json_t *region_item(const wp_summary *summary, size_t index)
{
    const wp_region_summary *region = summary->regions.list.items[index];
    bool has_energy = wp_region_has_energy(summary, region);
    json_t *object = OBJECT({"name", json_string(region->name)},
                            {"ranks", json_integer((json_int_t)region->parts.count)},
                            {"visits", total_if(true, region->visits)},
                            {"seconds", seconds_if(true, region->rungs.elapsed_ns)},
                            {"joules", real_if(has_energy, region->joules)},
                            {"useful_joules", real_if(has_energy && summary->has_useful,
                                                      wp_ladder_useful(&region->ladder_joules))});
    return wp_json_put_region_factors(object, summary, region);
}

static json_t *site_item(const wp_summary *summary, size_t index)
{
    const wp_site_summary *site = &summary->sites.list.items[index];
    const wp_place_record *place = &site->place->record;
    return OBJECT({"kind", json_string(site->kind)}, {"function", text_or_null(place->function)},
                  {"file", text_or_null(place->file)}, {"line", total_if(place->line, place->line)},
                  {"module", text_or_null(place->module)},
                  {"address", total_if(*place->module, place->address)},
                  {"waits", total_if(true, site->waits)}, {"seconds", json_real(site->seconds)},
                  {"for_work_seconds", real_if(!site->is_undivided, site->for_work_seconds)},
                  {"runtime_seconds", real_if(!site->is_undivided, site->runtime_seconds)},
                  {"idle_seconds", json_real(site->idle_seconds)},
                  {"joules", real_if(summary->has_energy, site->joules)});
}

static json_t *holders(const wp_summary *summary)
{
    if (!summary->has_factors || summary->path.is_estimated)
        return json_null();
    json_t *list = json_array();
    int64_t more_ns = wp_holders_unlisted_ns(&summary->holders);
    for (size_t i = 0, count = wp_holders_named(&summary->holders); i < count; i++) {
        const wp_holder_record *holder = &summary->holders.list.items[i];
        list = append(list, OBJECT({"rank", json_integer(holder->rank)},
                                   {"seconds", json_real(wp_seconds((double)holder->time_ns))},
                                   {"at_least", json_boolean(more_ns)},
                                   {"at_most_seconds",
                                    json_real(wp_seconds((double)(holder->time_ns + more_ns)))}));
    }
    return list;
}

static json_t *function_item(const wp_summary *summary, size_t index)
{
    enum { HOOKS_STAY = WP_FUNCTION_UNVERIFIED | WP_FUNCTION_UNWRITABLE | WP_FUNCTION_UNSUPPORTED };
    const wp_function_summary *function = summary->functions.list.items[index];
    const wp_place_record *place = &function->place->record;
    bool has_energy = wp_function_has_energy(summary, function);
    bool is_split = !summary->functions.lacks_waiting;
    bool filtered = wp_function_was_filtered(function);
    const char *cause = function->marks & WP_FUNCTION_EXCLUDED ? "file" : "duration";
    wp_sentence spare;
    return OBJECT({"name", json_string(wp_function_name(function, &spare))},
                  {"calls", total_if(true, function->calls)},
                  {"seconds", json_real(function->inclusive_seconds)},
                  {"exclusive_seconds", json_real(function->exclusive_seconds)},
                  {"joules", real_if(has_energy, function->inclusive_j)},
                  {"exclusive_joules", real_if(has_energy, function->exclusive_j)},
                  {"useful_seconds", real_if(is_split, function->useful_seconds)},
                  {"waiting_seconds", real_if(is_split, function->waiting_seconds)},
                  {"idle_worker_seconds", real_if(is_split, function->idle_seconds)},
                  {"useful_joules", real_if(is_split && has_energy, function->useful_j)},
                  {"waiting_joules", real_if(is_split && has_energy, function->waiting_j)},
                  {"idle_worker_joules", real_if(is_split && has_energy, function->idle_j)},
                  {"filtered", json_boolean(filtered)},
                  {"filtered_by", text_or_null(filtered ? cause : "")},
                  {"patched", flag_if(filtered, !(function->marks & HOOKS_STAY))},
                  {"symbol", text_or_null(function->place->symbol)},
                  {"module", text_or_null(place->module)}, {"file", text_or_null(place->file)},
                  {"line", place->line ? json_integer(place->line) : json_null()});
}

static json_t *overhead(const wp_summary *summary)
{
    bool known = wp_overhead_share(summary) >= 0;
    return OBJECT({"estimated_seconds", real_if(known, summary->overhead_seconds)},
                  {"background_seconds", real_if(known, summary->background_seconds)},
                  {"estimated_share", real_if(known, wp_overhead_share(summary))});
}

#define AT(member) offsetof(wp_summary, member)

const wp_json_section wp_json_sections[] = {
    {"format", .value = format},
    {"run", .value = wp_json_run},
    {"energy", .value = wp_json_energy},
    {"cost", .value = wp_json_cost},
    {"overhead", .value = overhead},
    {"steps", .item = wp_json_step, AT(steps.rows.count)},
    {"all_steps", .value = wp_json_all_steps},
    {"efficiency", .value = wp_json_efficiency},
    {"losses", .value = wp_json_losses},
    {"loss_sites", .value = wp_json_loss_sites},
    {"largest_loss", .value = wp_json_largest_loss},
    {"cpu_wait", .value = wp_json_cpu_wait},
    {"verdict", .value = wp_json_verdict},
    {"bounds", .value = wp_json_bounds},
    {"standing", .value = wp_json_standing},
    {"model", .value = model},
    {"mpi", .value = mpi},
    {"functions", .item = function_item, AT(functions.list.count), AT(has_functions)},
    {"sampling", .value = wp_json_sampling},
    {"hotspots", .item = wp_json_hotspot, AT(profile.hotspots.count), AT(profile.has_stacks)},
    {"regions", .item = region_item, AT(regions.list.count)},
    {"sites", .item = site_item, AT(sites.list.count), AT(has_useful)},
    {"critical_path_ranks", .value = holders},
    {"notes", .value = notes},
    {"nodes", .item = node_item, AT(nodes.count)},
    {"shared_cpus", .item = wp_json_shared_cpus, AT(cpu_wait.shared.count)},
    {"counters", .item = wp_json_counter, AT(counters.count)},
    {"gpus", .item = wp_json_gpu, AT(gpus.count)},
    {"gaps", .item = gap_item, AT(gaps.count)},
    {"metrics", .item = metric_item, AT(metrics.count)},
    {"power", .item = power_item, AT(power_bins)},
    {"ranks", .item = rank_item, AT(ranks.count)},
    {"traffic", .item = traffic_item, AT(traffic.count), AT(has_mpi)},
};

const size_t wp_json_section_count = WP_COUNT_OF(wp_json_sections);

ptrdiff_t wp_json_count(const wp_summary *summary, const wp_json_section *section)
{
    const char *base = (const char *)summary;
    bool known = !section->known_at || *(const bool *)(base + section->known_at);
    const size_t *count = (const void *)(base + section->count_at);
    return known ? (ptrdiff_t)*count : -1;
}
