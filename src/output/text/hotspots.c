/* The sampled code: the costliest, and the verdict. */
#include "output/text/sections.h"

#include "analysis/profile/verdict_words.h"

#include <string.h>

enum { HOTSPOTS_SHOWN = 5, NAME_COLUMNS = 50 };
#define ROW_FORMAT "%8s%10s%12s\n"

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

static void print_hotspot(FILE *stream, const wp_profile *profile, const wp_hotspot *function)
{
    enum { ROOM = NAME_COLUMNS - 2 };
    wp_sentence name = wp_say_hotspot(function, function->lines, ROOM);
    if (strlen(name.text) > ROOM)
        name = wp_say_hotspot(function, &(wp_hot_line){0}, ROOM);
    wp_print_cell(stream, name.text, NAME_COLUMNS);
    fprintf(stream, ROW_FORMAT, wp_say_seconds(function->seconds).text,
            wp_say_seconds(function->inclusive_seconds).text,
            profile->has_joules ? wp_say_amount(function->joules, "J").text : "-");
}

static void print_kinds(FILE *stream, const wp_summary *summary, bool has_table)
{
    const double least_share = 0.05, least_seconds = 0.1;
    const wp_profile *profile = &summary->profile;
    double system = profile->kind_seconds[WP_TIME_SYSTEM];
    double blocked = profile->kind_seconds[WP_TIME_BLOCKED];
    if (system + blocked >= WP_MAX(least_share * profile->seconds, least_seconds))
        fprintf(stream, "%sOf the %s time, %.0f%% was in system calls and %.0f%% was blocked.\n",
                has_table ? "  " : "\n", summary->has_useful ? "useful" : "threads'",
                100 * system / profile->seconds, 100 * blocked / profile->seconds);
}

void wp_print_hotspots(FILE *stream, const wp_summary *summary)
{
    size_t count = wp_hotspots_shown(summary);
    if (count)
        fprintf(stream, "\n%-*s" ROW_FORMAT, NAME_COLUMNS, "Costliest code, in thread-seconds",
                "own", "inclusive", wp_joules_heading(summary));
    for (size_t i = 0; i < count; i++)
        print_hotspot(stream, &summary->profile, summary->profile.hotspots.items[i]);
    print_kinds(stream, summary, count);
}

void wp_print_verdict(FILE *stream, const wp_summary *summary)
{
    if (summary->profile.verdict.function)
        wp_print_paragraph(stream, "", wp_say_verdict(summary).text);
    else if (summary->profile.verdict.lacks_samples)
        fputs("There are too few samples to name the code that was waited for.\n", stream);
}
