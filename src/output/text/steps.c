/* The overview of a script with several steps. */
#include "output/text/report.h"

#include "analysis/parts/words.h"
#include "analysis/step_sums.h"
#include "output/text/sections.h"

#include <inttypes.h>
#include <math.h>

enum { STEPS_LISTED = 30, COMMAND_COLUMNS = 23 };

#define FIGURES_FORMAT "%7s%10s%12s%12s%12s\n"

static wp_figure say_joules(double joules, bool at_least)
{
    return isnan(joules)
               ? (wp_figure){"-"}
               : wp_say_figure("%s%s", at_least ? ">= " : "", wp_say_amount(joules, "J").text);
}

static wp_figure say_efficiency(const wp_step_row *step)
{
    return isnan(step->parallel_efficiency)
               ? (wp_figure){"-"}
               : wp_say_figure("%s%.3f", step->openmp_unobserved ? "MPI " : "",
                               step->parallel_efficiency);
}

static void print_step(FILE *stream, const wp_step_row *step)
{
    fprintf(stream, "%3d%c", step->number, step->complete || step->is_damaged ? ' ' : '*');
    if (step->is_damaged) {
        fputs("  its results are damaged or gone\n", stream);
        return;
    }
    wp_print_cell(stream, step->command, COMMAND_COLUMNS);
    const wp_whole *whole = &step->whole;
    fprintf(stream, FIGURES_FORMAT, wp_say_figure("%" PRId64, step->ranks).text,
            isnan(step->profiled_seconds) ? "-" : wp_say_seconds(whole->seconds).text,
            say_joules(whole->has_energy ? whole->joules.all : NAN, whole->at_least).text,
            say_efficiency(step).text, say_joules(step->lost_joules, !step->complete).text);
}

static void print_table(FILE *stream, const wp_summary *summary)
{
    const wp_step_table *steps = &summary->steps;
    bool is_estimated = summary->whole.joules.estimated > 0, has_incomplete = false;
    fprintf(stream, "\n%-*s" FIGURES_FORMAT, 4 + COMMAND_COLUMNS, "Step  Command", "ranks", "time",
            is_estimated ? "est. joules" : "joules", "efficiency",
            is_estimated ? "est. lost" : "lost");
    for (const wp_step_row *step = steps->rows.items; step < steps->rows.items + steps->rows.count;
         step++) {
        if (!wp_step_is_costly(steps, step, STEPS_LISTED))
            continue;
        print_step(stream, step);
        has_incomplete |= !step->complete && !step->is_damaged;
    }
    if (steps->rows.count > STEPS_LISTED)
        fprintf(stream, "These are the %d costliest. 'wattpath report --json' has all.\n",
                STEPS_LISTED);
    if (has_incomplete)
        fputs("* incomplete: it ended early, or is still going\n", stream);
}

void wp_report_steps(FILE *stream, const wp_summary *summary)
{
    const wp_summary *all = wp_all_steps(summary);
    wp_print_batch_job(stream, summary, false);
    fprintf(stream, "Time     %s for %zu steps and the time around them%s\n",
            wp_say_seconds(summary->whole.seconds).text, summary->steps.rows.count,
            all->complete ? "" : " (incomplete run)");
    wp_print_total_energy(stream, summary);
    wp_print_cost(stream, summary);
    print_table(stream, summary);
    wp_print_efficiency(stream, all);
}
