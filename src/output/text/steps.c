/* The overview of a script with several steps. */
#include "output/text/report.h"

#include "analysis/parts/words.h"
#include "analysis/step_sums.h"
#include "output/text/sections.h"

#include <inttypes.h>
#include <math.h>

enum { STEPS_LISTED = 30 };

static wp_figure say_joules(double joules, bool at_least)
{
    return isnan(joules)
               ? (wp_figure){"-"}
               : wp_say_figure("%s%s", at_least ? ">= " : "",
                               wp_say_rounded_amount(joules, "J", wp_down_if(at_least)).text);
}

static wp_figure say_efficiency(const wp_step_row *step)
{
    return isnan(step->parallel_efficiency)
               ? (wp_figure){"-"}
               : wp_say_figure("%s%.3f", step->openmp_unobserved ? "MPI " : "",
                               step->parallel_efficiency);
}

static void add_step(wp_table *table, const wp_step_row *step)
{
    wp_figure lead =
        wp_say_figure("%3d%c  ", step->number, step->complete || step->is_damaged ? ' ' : '*');
    const wp_whole *whole = &step->whole;
    if (step->is_damaged)
        wp_table_add(table, &(wp_row){"its results are damaged or gone", .lead = lead.text});
    else
        wp_table_add(
            table,
            &(wp_row){
                step->command,
                {wp_say_figure("%" PRId64, step->ranks).text,
                 isnan(step->profiled_seconds) ? "-" : wp_say_seconds(whole->seconds).text,
                 say_joules(whole->has_energy ? whole->joules.all : NAN, whole->at_least).text,
                 say_efficiency(step).text, say_joules(step->lost_joules, !step->complete).text},
                lead.text});
}

static void print_table(FILE *stream, const wp_summary *summary)
{
    const wp_step_table *steps = &summary->steps;
    bool is_estimated = summary->whole.joules.estimated > 0, has_incomplete = false;
    wp_table table = {
        "Step  Command",
        .name_columns = 27,
        {{"ranks", 7},
         {"time", 10},
         {is_estimated ? "est. joules" : "joules", 12, .brief = is_estimated ? "est. J" : NULL},
         {"efficiency", 12, .brief = "eff."},
         {is_estimated ? "est. lost" : "lost", 12}}};
    for (const wp_step_row *step = steps->rows.items; step < steps->rows.items + steps->rows.count;
         step++) {
        if (!wp_step_is_costly(steps, step, STEPS_LISTED))
            continue;
        add_step(&table, step);
        has_incomplete |= !step->complete && !step->is_damaged;
    }
    wp_table_print(stream, &table);
    wp_sentence rest = {0};
    wp_say(&rest, "These are the %d costliest. 'wattpath report --json' has all.", STEPS_LISTED);
    if (steps->rows.count > STEPS_LISTED)
        wp_print_paragraph(stream, "", rest.text);
    if (has_incomplete)
        fputs("* incomplete: it was cut short, or is still running\n", stream);
}

void wp_report_steps(FILE *stream, const wp_summary *summary)
{
    const wp_summary *all = wp_all_steps(summary);
    wp_print_batch_job(stream, summary, false);
    wp_sentence time = {0};
    wp_say(&time, "%s for %zu steps and the time around them%s",
           wp_say_seconds(summary->whole.seconds).text, summary->steps.rows.count,
           all->complete ? "" : " (incomplete run)");
    wp_print_paragraph(stream, "Time     ", time.text);
    wp_print_total_energy(stream, summary);
    wp_print_cost(stream, summary);
    print_table(stream, summary);
    wp_print_efficiency(stream, all);
}
