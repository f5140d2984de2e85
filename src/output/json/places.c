#include "output/json/places.h"

#include "output/json/efficiency.h"
#include "output/json/values.h"
#include "settings/settings.h"

ptrdiff_t wp_json_count_regions(const wp_summary *summary)
{
    return (ptrdiff_t)summary->regions.list.count;
}

json_t *wp_json_region(const wp_summary *summary, size_t index)
{
    const wp_region_summary *region = summary->regions.list.items[index];
    bool has_energy = wp_region_has_energy(summary, region);
    json_t *object =
        json_pack("{ss sI}", "name", region->name, "ranks", (json_int_t)region->parts.count);
    object = put(object, "visits", total_if(true, region->visits));
    object = put(object, "seconds", seconds_if(true, region->rungs.elapsed_ns));
    object = put(object, "joules", real_if(has_energy, region->joules));
    object =
        put(object, "useful_joules",
            real_if(has_energy && summary->has_useful, wp_ladder_useful(&region->ladder_joules)));
    object = put(object, "efficiency", wp_json_region_efficiency(summary, region));
    return put(object, "bounds", wp_json_region_bounds(summary, region));
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_string(text) : json_null();
}

ptrdiff_t wp_json_count_sites(const wp_summary *summary)
{
    return summary->has_useful ? (ptrdiff_t)summary->code.sites.count : -1;
}

json_t *wp_json_site(const wp_summary *summary, size_t index)
{
    const wp_site_summary *site = &summary->code.sites.items[index];
    const wp_place_record *place = &site->place->record;
    json_t *object = json_pack("{ss}", "kind", site->kind);
    object = put(object, "function", text_or_null(place->function));
    object = put(object, "file", text_or_null(place->file));
    object = put(object, "line", total_if(place->line, place->line));
    object = put(object, "module", text_or_null(place->module));
    object = put(object, "address", total_if(*place->module, place->address));
    object = put(object, "waits", total_if(true, site->waits));
    object = put(object, "seconds", json_real(site->seconds));
    return put(object, "joules", real_if(summary->has_energy, site->joules));
}

json_t *wp_json_holders(const wp_summary *summary)
{
    if (!summary->has_factors || summary->path.is_estimated)
        return json_null();
    json_t *list = json_array();
    bool partial = wp_holders_are_partial(&summary->code);
    for (size_t i = 0; i < summary->code.holders.count; i++) {
        const wp_holder_record *holder = &summary->code.holders.items[i];
        list = append(list, json_pack("{sI sf sb}", "rank", (json_int_t)holder->rank, "seconds",
                                      wp_seconds((double)holder->time_ns), "at_least", partial));
    }
    return list;
}

ptrdiff_t wp_json_count_functions(const wp_summary *summary)
{
    return summary->run.measure & WP_MEASURE_FUNCTIONS ? (ptrdiff_t)summary->functions.list.count
                                                       : -1;
}

json_t *wp_json_function(const wp_summary *summary, size_t index)
{
    enum { HOOKS_STAY = WP_FUNCTION_UNVERIFIED | WP_FUNCTION_UNWRITABLE | WP_FUNCTION_UNSUPPORTED };
    const wp_function_summary *function = summary->functions.list.items[index];
    const wp_place_record *place = &function->place->record;
    bool has_energy = wp_function_has_energy(summary, function);
    bool filtered = wp_function_was_filtered(function);
    const char *cause = function->marks & WP_FUNCTION_EXCLUDED ? "file" : "duration";
    wp_sentence spare;
    json_t *object = json_pack("{ss}", "name", wp_function_name(function, &spare));
    object = put(object, "calls", total_if(true, function->calls));
    object = put(object, "seconds", json_real(function->inclusive_seconds));
    object = put(object, "exclusive_seconds", json_real(function->exclusive_seconds));
    object = put(object, "joules", real_if(has_energy, function->inclusive_j));
    object = put(object, "exclusive_joules", real_if(has_energy, function->exclusive_j));
    object = put(object, "filtered", json_boolean(filtered));
    object = put(object, "filtered_by", text_or_null(filtered ? cause : ""));
    object = put(object, "patched", flag_if(filtered, !(function->marks & HOOKS_STAY)));
    object = put(object, "symbol", text_or_null(function->place->symbol));
    object = put(object, "module", text_or_null(place->module));
    object = put(object, "file", text_or_null(place->file));
    return put(object, "line", place->line ? json_integer(place->line) : json_null());
}
