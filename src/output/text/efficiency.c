#include "output/text/sections.h"

#include "analysis/causes.h"
#include "analysis/cpu_verdict.h"
#include "analysis/loss_site.h"
#include "analysis/parts/words.h"
#include "analysis/path_estimate.h"
#include "analysis/profile/verdict_words.h"

#define ROW_FORMAT "%-22s%10s%12s%20s%16s\n"

static double factor_in(wp_factor_tree factors, const wp_factor_row *row)
{
    return factors.of[row->runtime][row->factor];
}

static wp_figure say_factor(const wp_ladder *ladder, const wp_factor_row *row)
{
    return wp_say_figure("%.3f", factor_in(wp_ladder_factors(ladder), row));
}

static wp_figure say_joules(double joules)
{
    return wp_say_amount(joules, "J");
}

static void print_row(FILE *stream, const wp_summary *summary, const wp_factor_row *row)
{
    const wp_ladder *seconds = &summary->thread_seconds, *joules = &summary->joules;
    bool energy = summary->has_energy_factors;
    wp_sentence label = {0};
    wp_say(&label, "%*s%s%s", 2 * row->depth, "", row->label,
           wp_loss_is_estimated(summary, row->causes) ? " est." : "");
    fprintf(stream, ROW_FORMAT, label.text, say_factor(seconds, row).text,
            energy ? say_factor(joules, row).text : "-",
            wp_say_seconds(wp_ladder_losses(seconds, row->causes)).text,
            energy ? say_joules(wp_ladder_losses(joules, row->causes)).text : "-");
}

static wp_figure say_factor_range(const wp_corners *corners, const wp_factor_row *row)
{
    return wp_say_figure("%.3f-%.3f", factor_in(wp_factors_at(corners, WP_LEAST), row),
                         factor_in(wp_factors_at(corners, WP_MOST), row));
}

static wp_sentence say_loss_range(const wp_corners *corners, wp_cause_set causes,
                                  wp_figure say(double), const char *between)
{
    wp_sentence range = {0};
    wp_say(&range, "%s%s%s", say(wp_loss_at(corners, causes, WP_LEAST)).text, between,
           say(wp_loss_at(corners, causes, WP_MOST)).text);
    return range;
}

/* The columns end where those of ROW_FORMAT do. */
static void print_interval(FILE *stream, const wp_summary *summary, const wp_factor_row *row)
{
    const wp_corners *seconds = &summary->path.bounds.seconds;
    const wp_corners *joules = &summary->path.bounds.joules;
    bool energy = summary->has_energy_factors;
    fprintf(stream, "%-20s%12s%12s%20s%16s\n", "      95% interval",
            say_factor_range(seconds, row).text, energy ? say_factor_range(joules, row).text : "-",
            say_loss_range(seconds, row->causes, wp_say_seconds, "-").text,
            energy ? say_loss_range(joules, row->causes, say_joules, "-").text : "-");
}

/* In a program that uses one of the two, each of its rows would only repeat the row above. */
static bool is_hybrid(const wp_summary *summary)
{
    return !summary->openmp_unobserved && wp_summary_saw_mpi(summary) &&
           (summary->threads.count > summary->ranks.count ||
            wp_ladder_factors(&summary->thread_seconds).openmp.parallel < 0.9995);
}

void wp_print_efficiency(FILE *stream, const wp_summary *summary)
{
    if (!summary->has_factors)
        return;
    bool energy = summary->has_energy_factors, estimated = energy && summary->estimated_nodes;
    bool at_least = energy && summary->energy_at_least;
    fprintf(stream, "\n" ROW_FORMAT, summary->is_partial ? "Partial run" : "", "",
            estimated ? "estimated" : "", "lost", at_least ? "lost, at least" : "lost");
    fprintf(stream, ROW_FORMAT,
            summary->openmp_unobserved ? "Efficiency (MPI alone)" : "Efficiency", "time", "energy",
            "thread-seconds", estimated ? "est. joules" : "joules");
    wp_factor_rows rows = wp_list_factors(is_hybrid(summary), is_hybrid(summary));
    for (const wp_factor_row *row = rows.items; row < rows.items + rows.count; row++) {
        print_row(stream, summary, row);
        if (row->runtime == WP_ALL_RUNTIMES && wp_loss_is_estimated(summary, row->causes))
            print_interval(stream, summary, row);
    }
}

static void say_lost_time(wp_sentence *sentence, const wp_summary *summary, wp_cause cause)
{
    bool estimated = wp_loss_is_estimated(summary, wp_cause_bit(cause));
    double lost = wp_ladder_loss(&summary->thread_seconds, cause);
    wp_say(sentence, "%s%.1f%% of the threads' time (%s", estimated ? "an estimated " : "",
           100 * lost / wp_ladder_total(&summary->thread_seconds), wp_say_seconds(lost).text);
    if (estimated)
        wp_say(sentence, "; between %s",
               say_loss_range(&summary->path.bounds.seconds, wp_cause_bit(cause), wp_say_seconds,
                              " and ")
                   .text);
    wp_say(sentence, ")");
}

static void say_lost_energy(wp_sentence *sentence, const wp_summary *summary, wp_cause cause)
{
    bool estimated = wp_loss_is_estimated(summary, wp_cause_bit(cause));
    wp_say(sentence, " and %s%s%s", summary->energy_at_least ? "at least " : "",
           estimated || summary->estimated_nodes ? "an estimated " : "",
           say_joules(wp_ladder_loss(&summary->joules, cause)).text);
    if (estimated)
        wp_say(
            sentence, " (between %s)",
            say_loss_range(&summary->path.bounds.joules, wp_cause_bit(cause), say_joules, " and ")
                .text);
}

static void say_rivals(wp_sentence *sentence, const wp_summary *summary)
{
    size_t count = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if (wp_could_be_larger(summary, cause))
            wp_say(sentence, "%s%s", count++ ? " or " : " Within the estimate's uncertainty, ",
                   wp_cause_table[cause].name);
    if (count)
        wp_say(sentence, " could be larger.");
}

static void print_site(FILE *stream, const wp_site_summary *site, wp_cause cause)
{
    wp_sentence sentence = {0};
    wp_say(&sentence, "It shows most in %s", wp_say_site(site).text);
    /* What is in neither part went on a leader in MPI, before the region. */
    double own = site->for_work_seconds + site->runtime_seconds;
    double idle = site->idle_seconds - (site->seconds - own);
    if (cause == WP_CAUSE_OPENMP_LOAD_BALANCE && *site->place->record.module && idle >= own / 10)
        wp_say(&sentence, ", where %.0f%% of the waiting is for the region to begin",
               100 * idle / own);
    wp_say(&sentence, ".");
    wp_print_paragraph(stream, "", sentence.text);
}

static void print_largest_of_ladder(FILE *stream, const wp_summary *summary)
{
    const wp_ladder *seconds = &summary->thread_seconds;
    wp_cause cause = wp_largest_loss(summary);
    double lost = cause == WP_CAUSE_COUNT ? 0 : wp_ladder_loss(seconds, cause);
    if (lost < WP_LEAST_LOSS * wp_ladder_total(seconds)) {
        fputs("No cause of loss took as much as 0.1% of the time.\n", stream);
        return;
    }
    wp_sentence sentence = {0};
    wp_say(&sentence, "The largest loss is %s: %s. It took ", wp_cause_table[cause].name,
           wp_loss_meaning(summary, cause));
    say_lost_time(&sentence, summary, cause);
    if (summary->has_energy_factors)
        say_lost_energy(&sentence, summary, cause);
    wp_say(&sentence, ".");
    say_rivals(&sentence, summary);
    wp_print_paragraph(stream, "", sentence.text);
    const wp_site_summary *site = wp_loss_site(summary, cause);
    if (site)
        print_site(stream, site, cause);
}

static void print_cpu_wait_as_largest(FILE *stream, const wp_summary *summary)
{
    const wp_cpu_wait_words *words = wp_cpu_wait_words_of(summary);
    wp_sentence sentence = {0};
    wp_say(&sentence, "%s waiting for a CPU: %s. %s %s%s",
           summary->has_factors ? "The largest loss is" : "Much time went to", words->meaning,
           wp_say_cpu_wait(summary).text,
           summary->has_factors ? "The factors show this as other losses, or as useful time. " : "",
           words->advice);
    wp_print_paragraph(stream, "", sentence.text);
}

void wp_print_largest_loss(FILE *stream, const wp_summary *summary)
{
    const wp_cpu_wait *wait = &summary->cpu_wait;
    if (summary->has_factors || wait->is_notable)
        fputc('\n', stream);
    if (wait->is_largest_loss) {
        print_cpu_wait_as_largest(stream, summary);
        return;
    }
    if (summary->has_factors)
        print_largest_of_ladder(stream, summary);
    if (wait->is_notable)
        wp_print_paragraph(stream, "", wp_say_cpu_wait(summary).text);
}
