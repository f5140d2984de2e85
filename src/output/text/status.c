#include "output/text/status.h"

#include "analysis/parts/words.h"
#include "analysis/tasks.h"
#include "output/text/sections.h"
#include "output/text/standing.h"

#include <inttypes.h>
#include <math.h>

static void say_silence(wp_sentence *line, const wp_summary *latest, const wp_job_status *status)
{
    wp_say(line, "cut short, or no longer saving: ");
    if (status->silent_nodes < latest->nodes.count)
        wp_say(line, "on %zu of %zu nodes, such as %.255s, ", status->silent_nodes,
               latest->nodes.count, status->first_silent_node);
    wp_say(line, "the last save was %s ago", wp_say_seconds(status->age_seconds).text);
}

static void print_state(FILE *stream, const wp_summary *latest, const wp_job_status *status)
{
    wp_sentence line = {0};
    wp_figure age = wp_say_seconds(status->age_seconds);
    if (status->state == WP_JOB_HAS_FINISHED)
        wp_say(&line, "finished; 'wattpath report' has the rest");
    else if (status->state == WP_JOB_IS_STARTING)
        wp_say(&line, "started %s ago, and has saved nothing yet", age.text);
    else if (status->state == WP_JOB_IS_SILENT)
        say_silence(&line, latest, status);
    else
        wp_say(&line, "running when it was last saved, %s ago", age.text);
    if (latest->nodes.count && latest->missing.count && wp_summary_is_of_tasks(latest))
        wp_say(&line, "; only %zu of %" PRId64 " tasks have saved", latest->ranks.count,
               latest->run.ranks);
    else if (latest->nodes.count && latest->missing.count)
        wp_say(&line, "; only %zu of %" PRId64 " nodes have saved", latest->nodes.count,
               latest->run.nodes);
    wp_print_paragraph(stream, "State    ", line.text);
}

static wp_figure say_factor(double factor)
{
    return wp_say_figure("%.3f", factor);
}

static wp_figure say_watts(double watts)
{
    return wp_say_amount(watts, "W");
}

static wp_figure say_least_watts(double watts)
{
    return wp_say_rounded_amount(watts, "W", WP_ROUND_DOWN);
}

static void add_row(wp_table *table, const char *lead, const char *label, double so_far,
                    double lately, wp_figure say(double))
{
    wp_table_add(table, &(wp_row){label,
                                  {isnan(so_far) ? "-" : say(so_far).text,
                                   isnan(lately) ? "-" : say(lately).text},
                                  lead});
}

static void add_factors(wp_table *table, const wp_summary *summary, const wp_progress *so_far,
                        const wp_progress *lately)
{
    add_row(table, "",
            summary->openmp_unobserved ? "Parallel efficiency (MPI alone)" : "Parallel efficiency",
            so_far->parallel_efficiency, lately->parallel_efficiency, say_factor);
    add_row(table, "  ", "Load balance", so_far->load_balance, lately->load_balance, say_factor);
    add_row(table, "  ", "Communication", so_far->communication, lately->communication, say_factor);
}

static void print_progress(FILE *stream, const wp_summary *summary, const wp_progress *so_far,
                           const wp_progress *lately)
{
    wp_table table = {"", .name_columns = 40, {{"so far", 14}, {"lately", 14}}};
    add_row(&table, "", "Time", so_far->seconds, lately->seconds, wp_say_seconds);
    if (summary->has_useful)
        add_factors(&table, summary, so_far, lately);
    bool at_least = summary->has_energy && wp_power_is_at_least(summary);
    wp_sentence power = {0};
    wp_say(&power, "Power (%s%s)", wp_energy_basis(summary), at_least ? ", at least" : "");
    add_row(&table, "", power.text, so_far->watts, lately->watts,
            at_least ? say_least_watts : say_watts);
    wp_table_print(stream, &table);
}

void wp_print_status(FILE *stream, const wp_summary *summary, const wp_job_status *status)
{
    wp_print_job(stream, summary);
    print_state(stream, wp_summary_latest(summary), status);
    if (summary->has_time)
        print_progress(stream, summary, &status->so_far, &status->lately);
    wp_print_standing(stream, summary);
}
