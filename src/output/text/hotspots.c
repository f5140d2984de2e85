/* The sampled code: the costliest, and the verdict. */
#include "output/text/sections.h"

#include "analysis/profile/verdict_words.h"
#include "output/text/code_names.h"

enum { HOTSPOTS_SHOWN = 5 };

/* With fewer samples in all, or in a row, the order is mostly chance. */
enum { LEAST_SAMPLES = 50, LEAST_ROW_SAMPLES = 3 };

size_t wp_hotspots_shown(const wp_summary *summary)
{
    const wp_profile *profile = &summary->profile;
    /* The table of instrumented functions has the same job, and is exact. */
    if (profile->samples < LEAST_SAMPLES || summary->functions.list.count)
        return 0;
    double least_seconds = profile->seconds * WP_MAX(0.01, LEAST_ROW_SAMPLES / profile->samples);
    size_t count = 0;
    while (count < WP_MIN(profile->hotspots.count, HOTSPOTS_SHOWN) &&
           profile->hotspots.items[count]->seconds >= least_seconds)
        count++;
    return count;
}

/* Empty unless they took much of the time. */
static wp_sentence say_kinds(const wp_summary *summary)
{
    const double least_share = 0.05, least_seconds = 0.1, least_named = 0.005;
    const wp_profile *profile = &summary->profile;
    double system = profile->kind_seconds[WP_TIME_SYSTEM];
    double blocked = profile->kind_seconds[WP_TIME_BLOCKED];
    wp_sentence words = {0};
    if (system + blocked < WP_MAX(least_share * profile->seconds, least_seconds))
        return words;
    bool has_system = system > least_named * profile->seconds;
    wp_say(&words, "Of the %s time,", summary->has_useful ? "useful" : "threads'");
    if (has_system)
        wp_say(&words, " %.0f%% was in system calls", 100 * system / profile->seconds);
    if (blocked > least_named * profile->seconds)
        wp_say(&words, "%s %.0f%% was blocked", has_system ? " and" : "",
               100 * blocked / profile->seconds);
    wp_say(&words, ".");
    return words;
}

void wp_print_hotspots(FILE *stream, const wp_summary *summary)
{
    size_t count = wp_hotspots_shown(summary);
    wp_table table = {"Costliest code, in thread-seconds",
                      .name_columns = 50,
                      {{"own", 8}, {"inclusive", 10}, wp_joules_column(summary)}};
    for (size_t i = 0; i < count; i++) {
        const wp_hotspot *function = summary->profile.hotspots.items[i];
        wp_add_hotspot_row(
            &table, function,
            (wp_row){.cells = {wp_say_seconds(function->seconds).text,
                               wp_say_seconds(function->inclusive_seconds).text,
                               wp_say_thread_joules(summary, summary->profile.has_joules,
                                                    function->joules)
                                   .text}});
    }
    wp_table_print(stream, &table);
    wp_sentence kinds = say_kinds(summary);
    if (*kinds.text && !count)
        fputc('\n', stream);
    if (*kinds.text)
        wp_print_paragraph(stream, count ? "  " : "", kinds.text);
}

void wp_print_verdict(FILE *stream, const wp_summary *summary)
{
    if (summary->profile.verdict.function)
        wp_print_paragraph(stream, "", wp_say_verdict(summary, wp_name_hotspot).text);
    else if (summary->profile.verdict.lacks_samples)
        wp_print_paragraph(stream, "",
                           "There are too few samples to name the code that was waited for. A "
                           "longer run, or a higher --sample-rate, gives more.");
}
