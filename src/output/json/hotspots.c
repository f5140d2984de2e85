#include "output/json/hotspots.h"

#include "analysis/profile/verdict_words.h"
#include "output/json/values.h"
#include "output/text/code_names.h"

#include <stdlib.h>

static json_t *put_kinds(json_t *object, const double seconds[WP_TIME_KINDS])
{
    return PUT_ALL(object, {"computing_seconds", json_real(seconds[WP_TIME_COMPUTING])},
                   {"system_seconds", json_real(seconds[WP_TIME_SYSTEM])},
                   {"blocked_seconds", json_real(seconds[WP_TIME_BLOCKED])});
}

static json_t *hot_lines(const wp_hotspot *function)
{
    json_t *list = json_array();
    for (const wp_hot_line *line = function->lines;
         line < function->lines + WP_HOT_LINES && line->line; line++)
        list = append(list,
                      OBJECT({"file", text_or_null(line->file)}, {"line", json_integer(line->line)},
                             {"seconds", json_real(line->seconds)}));
    return list;
}

json_t *wp_json_hotspot(const wp_summary *summary, size_t index)
{
    const wp_profile *profile = &summary->profile;
    const wp_hotspot *function = profile->hotspots.items[index];
    json_t *object =
        OBJECT({"name", json_string(function->name)}, {"file", text_or_null(function->file)},
               {"line", total_if(function->line, function->line)},
               {"seconds", json_real(function->seconds)},
               {"inclusive_seconds", json_real(function->inclusive_seconds)},
               {"joules", real_if(profile->has_joules, function->joules)},
               {"inclusive_joules", real_if(profile->has_joules, function->inclusive_joules)},
               {"path_seconds", real_if(profile->has_path, function->path_seconds)},
               {"excess_seconds", real_if(profile->has_path, function->excess_seconds)},
               {"excess_joules", real_if(profile->has_excess_joules, function->excess_joules)});
    return PUT_ALL(
        put_kinds(object, function->kind_seconds), {"module", text_or_null(function->module)},
        {"inlined", json_boolean(function->is_inlined)},
        {"nearest_symbol", json_boolean(function->is_nearest)},
        {"stand_in", json_boolean(function->is_stand_in)}, {"lines", hot_lines(function)});
}

static json_t *share_of_time(const wp_profile *profile, double seconds)
{
    return json_real(seconds > 0 ? WP_MIN(seconds / profile->seconds, 1) : 0);
}

json_t *wp_json_sampling(const wp_summary *summary)
{
    const wp_profile *profile = &summary->profile;
    if (!profile->has_stacks)
        return json_null();
    return put_kinds(
        OBJECT({"engine", json_string(profile->engine)},
               {"ranks", total_if(true, profile->sampled_ranks)},
               {"samples", total_if(true, profile->samples)},
               {"path_samples", total_if(profile->has_path, profile->path_samples)},
               {"path_estimated", flag_if(profile->has_path, summary->path.is_estimated)},
               {"cut_share", share_of_time(profile, profile->cut_seconds)},
               {"unsampled_share", share_of_time(profile, profile->unsampled_seconds)}),
        profile->kind_seconds);
}

json_t *wp_json_verdict(const wp_summary *summary)
{
    static const char *const runners[] = {[WP_RAN_ON_ONE_RANK] = "one_rank",
                                          [WP_RAN_IN_TURNS] = "ranks_in_turn",
                                          [WP_RAN_SERIALLY] = "serial_code",
                                          [WP_RAN_ON_ONE_THREAD] = "one_thread"};
    static const char *const doings[WP_DOINGS] = {[WP_DOING_WORK] = "computing",
                                                  [WP_DOING_IO] = "io",
                                                  [WP_DOING_KERNEL] = "kernel",
                                                  [WP_DOING_SLEEP] = "sleep"};
    const wp_verdict *verdict = &summary->profile.verdict;
    if (!verdict->function)
        return json_null();
    wp_hot_line line = verdict->line;
    return OBJECT(
        {"name", json_string(verdict->function->name)},
        {"file", text_or_null(line.line ? line.file : "")},
        {"line", total_if(line.line, line.line)},
        {"rank", total_if(verdict->rank >= 0, verdict->rank)},
        {"pattern", json_string(runners[verdict->runner])},
        {"activity", json_string(doings[verdict->doing])}, {"seconds", json_real(verdict->seconds)},
        {"share", json_real(wp_verdict_share(summary))},
        {"joules", real_if(summary->profile.has_excess_joules, verdict->joules)},
        {"estimated", json_boolean(summary->path.is_estimated)},
        {"finding", json_string(wp_say_verdict(summary, wp_name_hotspot_off_screen).text)});
}
