/* The lines of the summary on the whole job: its time, energy, GPUs and cost. */
#include "output/text/sections.h"

#include "analysis/whole_job.h"
#include "base/clock.h"

#include <math.h>
#include <string.h>

static double profiled_seconds(const wp_summary *summary)
{
    return wp_seconds((double)summary->rungs.elapsed_ns);
}

/* A command that is measured from outside has one span, and needs one figure. */
static bool has_two_spans(const wp_summary *summary)
{
    return strcmp(wp_say_seconds(summary->whole.seconds).text,
                  wp_say_seconds(profiled_seconds(summary)).text) != 0;
}

void wp_print_time(FILE *stream, const wp_summary *summary)
{
    wp_sentence line = {0};
    wp_say(&line, "%s",
           summary->has_time || summary->whole.is_known
               ? wp_say_seconds(summary->whole.seconds).text
               : "unknown");
    if (summary->has_time && has_two_spans(summary))
        wp_say(&line, " in all, of which %s profiled",
               wp_say_seconds(profiled_seconds(summary)).text);
    wp_say(&line, "%s", summary->complete ? "" : " (incomplete run)");
    wp_print_paragraph(stream, "Time     ", line.text);
}

static wp_figure say_joules(double joules, bool at_least)
{
    return wp_say_rounded_amount(joules, "J", wp_down_if(at_least));
}

static void say_total(wp_sentence *line, const wp_whole *whole)
{
    wp_say(line, "%s%s %s", whole->at_least ? "at least " : "",
           say_joules(whole->joules.all, whole->at_least).text, wp_total_basis(whole));
    if (whole->at_least || whole->seconds <= 0)
        return;
    double least, most;
    wp_say(line, " (");
    if (wp_total_range(whole, &least, &most))
        wp_say(line, "%s to %s; ", wp_say_rounded_amount(least, "J", WP_ROUND_DOWN).text,
               wp_say_rounded_amount(most, "J", WP_ROUND_UP).text);
    wp_say(line, "%s on average)", wp_say_amount(whole->joules.all / whole->seconds, "W").text);
}

void wp_print_total_energy(FILE *stream, const wp_summary *summary)
{
    wp_sentence line = {0};
    if (summary->whole.has_energy)
        say_total(&line, &summary->whole);
    else
        wp_say(&line, "%s", summary->has_time ? "not measured" : "unknown");
    wp_print_paragraph(stream, "Energy   ", line.text);
}

void wp_print_energy(FILE *stream, const wp_summary *summary)
{
    if (!summary->whole.has_energy) {
        wp_print_total_energy(stream, summary);
        return;
    }
    const char *bound = summary->energy_at_least ? "at least " : "";
    wp_figure threads = say_joules(wp_ladder_total(&summary->joules), summary->energy_at_least);
    const char *lead = "Energy   ";
    wp_sentence line = {0};
    say_total(&line, &summary->whole);
    if (summary->has_energy &&
        strcmp(threads.text,
               say_joules(summary->whole.joules.all, summary->energy_at_least).text) != 0) {
        wp_print_paragraph(stream, lead, line.text);
        lead = "         ";
        line = (wp_sentence){0};
        wp_say(&line, "%s%s by the threads while profiled", bound, threads.text);
    }
    if (summary->has_energy_factors)
        wp_say(&line, ", of which %s%s useful", bound,
               say_joules(wp_ladder_useful(&summary->joules), summary->energy_at_least).text);
    wp_print_paragraph(stream, lead, line.text);
}

static void say_busy_shares(wp_sentence *line, const wp_summary *summary)
{
    double least = 1, most = 0;
    for (size_t i = 0; i < summary->gpus.count; i++) {
        int64_t busy_ppm = summary->gpus.items[i].record.busy_ppm;
        if (busy_ppm < 0)
            return;
        least = WP_MIN(least, (double)busy_ppm / 1e6);
        most = WP_MAX(most, (double)busy_ppm / 1e6);
    }
    if (most - least >= 0.01)
        wp_say(line, ", busy %.0f%% to %.0f%% of the time", wp_round(100 * least, 0, WP_ROUND_DOWN),
               wp_round(100 * most, 0, WP_ROUND_UP));
    else
        wp_say(line, ", busy %.0f%% of the time", 100 * most);
}

static void say_idle_joules(wp_sentence *line, const wp_summary *summary)
{
    double idle_j = 0;
    for (size_t i = 0; i < summary->gpus.count; i++) {
        int64_t idle_uj = summary->gpus.items[i].record.idle_uj;
        if (idle_uj < 0)
            return;
        idle_j += wp_joules((double)idle_uj);
    }
    wp_say(line, ", %s idle", wp_say_amount(idle_j, "J").text);
}

void wp_print_gpus(FILE *stream, const wp_summary *summary)
{
    if (!summary->whole.has_energy || summary->whole.joules.gpu <= 0)
        return;
    wp_sentence line = {0};
    wp_say(&line, "%s of the total",
           say_joules(summary->whole.joules.gpu, summary->whole.at_least).text);
    if (summary->gpus.count) {
        wp_say(&line, "; %zu used", summary->gpus.count);
        say_busy_shares(&line, summary);
        say_idle_joules(&line, summary);
    }
    wp_print_paragraph(stream, "GPUs     ", line.text);
}

static wp_figure say_money(double money, wp_rounding rounding)
{
    if (money >= 1 || money <= 0)
        return wp_say_figure(money >= 1 ? "%.2f" : "%.0f", wp_round(money, 2, rounding));
    return wp_say_figure("%.3g", wp_round(money, 2 - (int)floor(log10(money)), rounding));
}

void wp_print_cost(FILE *stream, const wp_summary *summary)
{
    double kwh = wp_kwh(summary->whole.joules.all);
    bool has_price = summary->price_per_kwh > 0, has_carbon = summary->co2_grams_per_kwh > 0;
    if (!summary->whole.has_energy || !(has_price || has_carbon))
        return;
    wp_sentence line = {0};
    wp_say(&line, "%s%s", summary->whole.at_least ? "at least " : "",
           summary->whole.joules.estimated > 0 ? "an estimated "
           : summary->whole.is_apportioned     ? "an apportioned "
                                               : "");
    wp_rounding rounding = wp_down_if(summary->whole.at_least);
    if (has_price)
        wp_say(&line, "%s%s%s", say_money(kwh * summary->price_per_kwh, rounding).text,
               *summary->currency ? " " : "", summary->currency);
    if (has_carbon)
        wp_say(&line, "%s%s of CO2", has_price ? " and " : "",
               wp_say_rounded_amount(kwh * summary->co2_grams_per_kwh, "g", rounding).text);
    wp_print_paragraph(stream, "Cost     ", line.text);
}

void wp_print_counters_beside(FILE *stream, const wp_summary *summary)
{
    if (!summary->beside.count)
        return;
    wp_sentence line = {0};
    for (size_t i = 0; i < summary->beside.count; i++) {
        const wp_beside_summary *counter = &summary->beside.items[i];
        wp_say(&line, "%s%.100s %s%s", i ? ", " : "", counter->name,
               counter->at_least ? "at least " : "",
               say_joules(counter->joules, counter->at_least).text);
    }
    wp_say(&line, " (not part of the total)");
    wp_print_paragraph(stream, "Beside   ", line.text);
}
