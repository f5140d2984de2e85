#include "output/text/sections.h"

#include "analysis/causes.h"
#include "analysis/cpu_verdict.h"
#include "analysis/loss_site.h"
#include "analysis/parts/words.h"
#include "analysis/path_estimate.h"
#include "analysis/profile/verdict_words.h"
#include "output/text/code_names.h"

static double factor_in(wp_factor_tree factors, const wp_factor_row *row)
{
    return factors.of[row->runtime][row->factor];
}

static wp_figure say_factor(const wp_ladder *ladder, const wp_factor_row *row)
{
    return wp_say_figure("%.3f", factor_in(wp_ladder_factors(ladder), row));
}

static wp_figure say_joules(double joules, wp_rounding rounding)
{
    return wp_say_rounded_amount(joules, "J", rounding);
}

static void add_factor(wp_table *table, const wp_summary *summary, const wp_factor_row *row)
{
    const wp_ladder *seconds = &summary->thread_seconds, *joules = &summary->joules;
    bool energy = summary->has_energy_factors;
    wp_sentence label = {0};
    wp_say(&label, "%s%s", row->label, wp_loss_is_estimated(summary, row->causes) ? " est." : "");
    wp_table_add(
        table,
        &(wp_row){
            label.text,
            {say_factor(seconds, row).text, energy ? say_factor(joules, row).text : "-",
             wp_say_seconds(wp_ladder_losses(seconds, row->causes)).text,
             wp_say_thread_joules(summary, energy, wp_ladder_losses(joules, row->causes)).text},
            wp_say_figure("%*s", 2 * row->depth, "").text});
}

/* A range is rounded outwards. */
static wp_rounding outwards(wp_bound end)
{
    return end == WP_LEAST ? WP_ROUND_DOWN : WP_ROUND_UP;
}

static wp_figure say_factor_at(const wp_corners *corners, const wp_factor_row *row, wp_bound end)
{
    return wp_say_figure("%.3f",
                         wp_round(factor_in(wp_factors_at(corners, end), row), 3, outwards(end)));
}

static wp_figure say_loss_at(const wp_corners *corners, wp_cause_set causes, wp_bound end,
                             wp_figure say(double, wp_rounding))
{
    return say(wp_loss_at(corners, causes, end), outwards(end));
}

enum { CELLS = 4 };

static void say_cells_at(wp_figure cells[CELLS], const wp_summary *summary,
                         const wp_factor_row *row, wp_bound end)
{
    const wp_bounds *bounds = &summary->path.bounds;
    cells[0] = say_factor_at(&bounds->seconds, row, end);
    cells[2] = say_loss_at(&bounds->seconds, row->causes, end, wp_say_rounded_seconds);
    cells[1] = cells[3] = (wp_figure){"-"};
    if (!summary->has_energy_factors)
        return;
    cells[1] = say_factor_at(&bounds->joules, row, end);
    cells[3] = say_loss_at(&bounds->joules, row->causes, end, say_joules);
}

static void add_interval_row(wp_table *table, const char *name, const wp_figure cells[CELLS])
{
    wp_table_add(
        table,
        &(wp_row){name, {cells[0].text, cells[1].text, cells[2].text, cells[3].text}, "      "});
}

/* A narrow screen has a row for each end. */
static void add_interval(wp_table *table, const wp_summary *summary, const wp_factor_row *row)
{
    wp_figure least[CELLS], most[CELLS];
    say_cells_at(least, summary, row, WP_LEAST);
    say_cells_at(most, summary, row, WP_MOST);
    if (wp_screen_columns() < WP_SCREEN_COLUMNS) {
        add_interval_row(table, "95%, from", least);
        add_interval_row(table, "95%, to", most);
        return;
    }
    for (int i = 0; i < CELLS; i++)
        if (*least[i].text != '-')
            least[i] = wp_say_figure("%s-%s", least[i].text, most[i].text);
    add_interval_row(table, "95% interval", least);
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
    wp_table table = {summary->openmp_unobserved ? "Efficiency (MPI alone)" : "Efficiency",
                      summary->is_partial ? "Partial run" : NULL,
                      20,
                      {{"time", 12},
                       {"energy", 12, estimated ? "estimated" : NULL},
                       {"thread-seconds", 20, "lost", "thread-s"},
                       {estimated ? "est. joules" : "joules", 16,
                        at_least ? "lost, at least" : "lost", estimated ? "est. J" : NULL}}};
    wp_factor_rows rows = wp_list_factors(is_hybrid(summary), is_hybrid(summary));
    for (const wp_factor_row *row = rows.items; row < rows.items + rows.count; row++) {
        add_factor(&table, summary, row);
        if (row->runtime == WP_ALL_RUNTIMES && wp_loss_is_estimated(summary, row->causes))
            add_interval(&table, summary, row);
    }
    wp_table_print(stream, &table);
}

static void say_loss_range(wp_sentence *sentence, const wp_corners *corners, wp_cause cause,
                           wp_figure say(double, wp_rounding))
{
    wp_say(sentence, "between %s and %s",
           say_loss_at(corners, wp_cause_bit(cause), WP_LEAST, say).text,
           say_loss_at(corners, wp_cause_bit(cause), WP_MOST, say).text);
}

static void say_lost_time(wp_sentence *sentence, const wp_summary *summary, wp_cause cause)
{
    bool estimated = wp_loss_is_estimated(summary, wp_cause_bit(cause));
    double lost = wp_ladder_loss(&summary->thread_seconds, cause);
    wp_say(sentence, "%s%.1f%% of the threads' time (%s", estimated ? "an estimated " : "",
           100 * lost / wp_ladder_total(&summary->thread_seconds), wp_say_seconds(lost).text);
    if (estimated) {
        wp_say(sentence, "; ");
        say_loss_range(sentence, &summary->path.bounds.seconds, cause, wp_say_rounded_seconds);
    }
    wp_say(sentence, ")");
}

static void say_lost_energy(wp_sentence *sentence, const wp_summary *summary, wp_cause cause)
{
    bool estimated = wp_loss_is_estimated(summary, wp_cause_bit(cause));
    wp_say(sentence, " and %s%s%s", summary->energy_at_least ? "at least " : "",
           estimated || summary->estimated_nodes ? "an estimated " : "",
           wp_say_thread_joules(summary, true, wp_ladder_loss(&summary->joules, cause)).text);
    if (estimated) {
        wp_say(sentence, " (");
        say_loss_range(sentence, &summary->path.bounds.joules, cause, say_joules);
        wp_say(sentence, ")");
    }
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

static void print_site(FILE *stream, const wp_summary *summary, const wp_site_summary *site,
                       wp_cause cause)
{
    wp_sentence sentence = {0};
    wp_say(&sentence, "It shows most in %s", wp_name_site(summary, site).text);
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
        wp_print_paragraph(stream, "", "No cause of loss took as much as 0.1% of the time.");
        return;
    }
    wp_sentence sentence = {0};
    bool is_standstill = wp_is_standstill(summary, cause);
    wp_say(&sentence, "The largest loss is %s: %s. %s ",
           is_standstill ? "a standstill" : wp_cause_table[cause].name,
           wp_loss_meaning(summary, cause),
           is_standstill ? "The factors count that waiting as transfer, which took" : "It took");
    say_lost_time(&sentence, summary, cause);
    if (summary->has_energy_factors)
        say_lost_energy(&sentence, summary, cause);
    wp_say(&sentence, ".");
    if (is_standstill)
        wp_say(&sentence, " That does not mean that %s is slow. %s",
               wp_cause_table[cause].runtime == WP_RUNTIME_MPI ? "the network" : "OpenMP",
               wp_loss_advice(summary, cause));
    else
        say_rivals(&sentence, summary);
    wp_print_paragraph(stream, "", sentence.text);
    const wp_site_summary *site = wp_loss_site(summary, cause);
    if (site && !is_standstill)
        print_site(stream, summary, site, cause);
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
    if (summary->has_factors || wait->is_notable || wp_stands_still(summary))
        fputc('\n', stream);
    if (wait->is_largest_loss) {
        print_cpu_wait_as_largest(stream, summary);
        return;
    }
    if (summary->has_factors)
        print_largest_of_ladder(stream, summary);
    else if (wp_stands_still(summary))
        wp_print_paragraph(
            stream, "",
            "At least half of the run is a standstill: all have been waiting in their "
            "present calls, as in a deadlock.");
    if (wait->is_notable)
        wp_print_paragraph(stream, "", wp_say_cpu_wait(summary).text);
}
