#include "output/json/places.h"

#include "output/json/efficiency.h"
#include "output/json/values.h"

json_t *wp_json_region(const wp_summary *summary, size_t index)
{
    const wp_region_summary *region = summary->regions.list.items[index];
    bool has_energy = wp_region_has_energy(summary, region);
    return OBJECT({"name", json_string(region->name)},
                  {"ranks", json_integer((json_int_t)region->parts.count)},
                  {"visits", total_if(true, region->visits)},
                  {"seconds", seconds_if(true, region->rungs.elapsed_ns)},
                  {"joules", real_if(has_energy, region->joules)},
                  {"useful_joules", real_if(has_energy && summary->has_useful,
                                            wp_ladder_useful(&region->ladder_joules))},
                  {"efficiency", wp_json_region_efficiency(summary, region)},
                  {"bounds", wp_json_region_bounds(summary, region)});
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_string(text) : json_null();
}

json_t *wp_json_site(const wp_summary *summary, size_t index)
{
    const wp_site_summary *site = &summary->code.sites.items[index];
    const wp_place_record *place = &site->place->record;
    return OBJECT({"kind", json_string(site->kind)}, {"function", text_or_null(place->function)},
                  {"file", text_or_null(place->file)}, {"line", total_if(place->line, place->line)},
                  {"module", text_or_null(place->module)},
                  {"address", total_if(*place->module, place->address)},
                  {"waits", total_if(true, site->waits)}, {"seconds", json_real(site->seconds)},
                  {"joules", real_if(summary->has_energy, site->joules)});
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

json_t *wp_json_function(const wp_summary *summary, size_t index)
{
    enum { HOOKS_STAY = WP_FUNCTION_UNVERIFIED | WP_FUNCTION_UNWRITABLE | WP_FUNCTION_UNSUPPORTED };
    const wp_function_summary *function = summary->functions.list.items[index];
    const wp_place_record *place = &function->place->record;
    bool has_energy = wp_function_has_energy(summary, function);
    bool filtered = wp_function_was_filtered(function);
    const char *cause = function->marks & WP_FUNCTION_EXCLUDED ? "file" : "duration";
    wp_sentence spare;
    return OBJECT({"name", json_string(wp_function_name(function, &spare))},
                  {"calls", total_if(true, function->calls)},
                  {"seconds", json_real(function->inclusive_seconds)},
                  {"exclusive_seconds", json_real(function->exclusive_seconds)},
                  {"joules", real_if(has_energy, function->inclusive_j)},
                  {"exclusive_joules", real_if(has_energy, function->exclusive_j)},
                  {"filtered", json_boolean(filtered)},
                  {"filtered_by", text_or_null(filtered ? cause : "")},
                  {"patched", flag_if(filtered, !(function->marks & HOOKS_STAY))},
                  {"symbol", text_or_null(function->place->symbol)},
                  {"module", text_or_null(place->module)}, {"file", text_or_null(place->file)},
                  {"line", place->line ? json_integer(place->line) : json_null()});
}
