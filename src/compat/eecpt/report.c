#include "compat/eecpt/report.h"

#include "analysis/causes.h"
#include "analysis/parts/words.h"
#include "analysis/path_estimate.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "compat/eecpt/call_counts.h"
#include "compat/eecpt/output.h"
#include "output/text/sections.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Scripts take the factors between these two lines, and only the first such block. */
#define MAIN_HEADING "----------------POP metrics----------------\n"
#define CLOSING_RULE "-------------------------------------------\n"
#define TIME_HEADING "-------------POP metrics: time-------------\n"

static void print_figure(FILE *stream, const char *label, double value)
{
    fprintf(stream, "=> %-29s %6.3f\n", label, value);
}

static double mean_rung(const wp_summary *summary, int rung)
{
    return summary->thread_seconds.rung[rung] / (double)WP_MAX(summary->threads.count, 1);
}

/* The rung that a cause of loss leads up to. */
static double mean_rung_with(const wp_summary *summary, wp_cause cause)
{
    return mean_rung(summary, (int)cause + 1);
}

static double total_seconds(const wp_summary *summary)
{
    return wp_seconds((double)summary->rungs.elapsed_ns);
}

static void print_one_line_form(FILE *stream, const wp_summary *summary)
{
    wp_factors all = wp_ladder_factors(&summary->thread_seconds).all;
    fprintf(stream,
            "\n[pop] sere:%6.3f:te:%6.3f:comme:%6.3f:lb:%6.3f:pe:%6.3f:crittime:%2.5f:"
            "totaltime:%6.3f:avgcomputation:%6.3f:maxcomputation:%6.3f\n",
            all.serialisation, all.transfer, all.communication, all.load_balance, all.parallel,
            mean_rung_with(summary, WP_CAUSE_MPI_SERIALISATION), total_seconds(summary),
            mean_rung(summary, 0), mean_rung_with(summary, WP_CAUSE_MPI_LOAD_BALANCE));
}

static void print_rungs(FILE *stream, const wp_summary *summary)
{
    double most_useful = mean_rung_with(summary, WP_CAUSE_MPI_LOAD_BALANCE), rank_chains = 0;
    for (size_t i = 0; i < summary->ranks.count; i++)
        rank_chains += wp_seconds((double)summary->ranks.items[i].record.rank_chain_ns);
    print_figure(stream, "Maximum Computation (in s):", most_useful);
    print_figure(stream, "Max crit. computation (in s):",
                 mean_rung_with(summary, WP_CAUSE_MPI_SERIALISATION));
    print_figure(stream, "Average crit. proc-local computation (in s):",
                 rank_chains / (double)summary->ranks.count);
    print_figure(stream, "Maximum crit. proc-local computation (in s):",
                 mean_rung_with(summary, WP_CAUSE_OPENMP_SERIALISATION));
    print_figure(stream, "Average PL-max Computation (in s):",
                 mean_rung_with(summary, WP_CAUSE_OPENMP_LOAD_BALANCE));
    print_figure(stream, "Maximum PL-max Computation (in s):", most_useful);
    if (summary->openmp_unobserved)
        return;
    /* All ranks' clocks start at zero, so there is no offset to tell these two apart. */
    double outside_openmp = mean_rung_with(summary, WP_CAUSE_MPI_TRANSFER);
    print_figure(stream, "Max crit. Outside OpenMP (in s):", outside_openmp);
    print_figure(stream, "Max crit. Outside OpenMP w/o offset (in s):", outside_openmp);
}

static void print_energy(FILE *stream, const wp_summary *summary)
{
    fprintf(stream, "=> %-29s %s%s\n", "Energy:", wp_energy_basis(summary),
            summary->has_energy && summary->energy_at_least ? ", with gaps" : "");
    if (!summary->has_energy)
        return;
    if (summary->has_energy_factors)
        print_figure(stream, "Useful energy (in J):", wp_ladder_useful(&summary->joules));
    print_figure(stream, "Total energy (in J):", wp_ladder_total(&summary->joules));
}

static void print_path_estimate(FILE *stream, const wp_summary *summary)
{
    fprintf(stream, "=> %-29s estimated\n", "Critical path:");
    fprintf(stream, "=> %-29s %s\n",
            "Path followed (in %):", wp_say_followed(summary->path.followed_share).text);
    print_figure(stream,
                 "Path uncertainty (in s):", wp_seconds((double)summary->path.uncertainty_ns));
}

static void print_totals(FILE *stream, const wp_eecpt_report *report)
{
    const wp_summary *summary = report->summary;
    fputs("\n\n--------CritPath Analysis Tool results:--------\n", stream);
    fprintf(stream, "=> %-29s %" PRId64 "\n", "Number of processes:", summary->run.ranks);
    fprintf(stream, "=> %-29s %zu\n", "Number of threads:", summary->threads.count);
    if (report->mpi_unobserved && report->rank >= 0)
        fprintf(stream, "=> %-29s %d\n", "Rank:", report->rank);
    if (report->mpi_unobserved)
        fprintf(stream, "=> %-29s not observed\n", "MPI:");
    if (summary->openmp_unobserved)
        fprintf(stream, "=> %-29s not observed\n", "OpenMP:");
    if (summary->has_factors)
        print_figure(stream, "Average Computation (in s):", mean_rung(summary, 0));
    if (summary->has_factors && report->options->verbose)
        print_rungs(stream, summary);
    print_figure(stream, "Total runtime (in s):", total_seconds(summary));
    print_energy(stream, summary);
    if (summary->has_factors && summary->path.is_estimated)
        print_path_estimate(stream, summary);
}

/* What is not known shows as nan, which a script can still read as a number. */
static void print_five(FILE *stream, const char *prefix, const double *factors, double scale)
{
    enum { LABEL_COLUMNS = 36 };
    /* The format has these, whatever other factors there are. */
    static const char *const names[WP_FACTOR_COUNT] = {
        [WP_FACTOR_PARALLEL] = "Parallel Efficiency",
        [WP_FACTOR_LOAD_BALANCE] = "Load Balance",
        [WP_FACTOR_COMMUNICATION] = "Communication Efficiency",
        [WP_FACTOR_SERIALISATION] = "Serialisation Efficiency",
        [WP_FACTOR_TRANSFER] = "Transfer Efficiency"};
    for (wp_factor factor = 0; factor < WP_FACTOR_COUNT; factor++) {
        if (!names[factor])
            continue;
        int depth = wp_factor_row_of(WP_ALL_RUNTIMES, factor).depth + (*prefix != 0);
        int used = fprintf(stream, "%*s%s%s:", 2 * depth, "", prefix, names[factor]);
        fprintf(stream, "%*s%6.3f\n", LABEL_COLUMNS - used, "", factors[factor] * scale);
    }
}

static void print_factors(FILE *stream, const wp_eecpt_report *report, const char *heading,
                          const wp_ladder *ladder)
{
    wp_factor_tree tree = wp_ladder_factors(ladder);
    double scale = (double)report->options->metric_factor;
    bool saw_openmp = !report->summary->openmp_unobserved;
    fputs(heading, stream);
    print_five(stream, "", tree.of[WP_ALL_RUNTIMES],
               saw_openmp || wp_summary_saw_mpi(report->summary) ? scale : NAN);
    print_five(stream, "MPI ", tree.of[WP_RUNTIME_MPI], report->mpi_unobserved ? NAN : scale);
    print_five(stream, "OMP ", tree.of[WP_RUNTIME_OPENMP], saw_openmp ? scale : NAN);
    fputs(CLOSING_RULE, stream);
}

/* After the block, and in words that no script which looks for a factor's label will match. */
static void print_uncertainties(FILE *stream, const wp_eecpt_report *report, const char *unit,
                                wp_factor_tree tree)
{
    wp_factor_rows rows = wp_list_factors(false, true);
    for (const wp_factor_row *row = rows.items; row < rows.items + rows.count; row++)
        if (wp_loss_is_estimated(report->summary, row->causes))
            fprintf(
                stream, "=> Uncertainty of estimated %s (%s): %6.3f\n",
                row->runtime == WP_ALL_RUNTIMES ? wp_factor_table[row->factor].name : row->label,
                unit, tree.of[row->runtime][row->factor] * (double)report->options->metric_factor);
}

static void print_blocks(FILE *stream, const wp_eecpt_report *report)
{
    const wp_summary *summary = report->summary;
    if (summary->has_energy_factors) {
        fprintf(stream, "\nFactors by energy (%s)\n", wp_energy_basis(summary));
        print_factors(stream, report, MAIN_HEADING, &summary->joules);
        print_uncertainties(stream, report, "energy", wp_uncertainties_in_energy(summary));
    }
    fputs("\nFactors by time\n", stream);
    print_factors(stream, report, summary->has_energy_factors ? TIME_HEADING : MAIN_HEADING,
                  &summary->thread_seconds);
    print_uncertainties(stream, report, "time", wp_uncertainties_in_time(summary));
    if (!summary->openmp_unobserved || wp_summary_saw_mpi(summary))
        wp_print_largest_loss(stream, summary);
}

void wp_eecpt_print_report(FILE *stream, const void *report)
{
    const wp_eecpt_report *own = report;
    const wp_summary *summary = own->summary;
    if (own->options->verbose && summary->has_factors)
        print_one_line_form(stream, summary);
    if (own->options->verbose && summary->has_mpi && wp_summary_saw_mpi(summary))
        wp_eecpt_print_call_counts(stream, summary);
    print_totals(stream, own);
    if (summary->has_factors)
        print_blocks(stream, own);
    if (summary->notes.count)
        fputc('\n', stream);
    for (size_t i = 0; i < summary->notes.count; i++)
        wp_print_paragraph(stream, "Note: ", summary->notes.items[i]);
}

static bool name_file(const wp_eecpt_report *report, char path[PATH_MAX])
{
    const wp_summary *summary = report->summary;
    /* Ranks that know nothing of each other would all write one file. */
    char rank[16] = "";
    if (report->mpi_unobserved && report->rank > 0)
        snprintf(rank, sizeof rank, ".%d", report->rank);
    return wp_path(path, "%s-%" PRId64 "x%zu%s.txt", report->options->data_path, summary->run.ranks,
                   summary->ranks.count ? summary->ranks.items[0].thread_count : 0, rank);
}

void wp_eecpt_save_report(const wp_eecpt_report *report, char path[PATH_MAX])
{
    const char *wanted = report->options->data_path;
    wp_copy_text(path, PATH_MAX, *wanted ? wanted : "stdout");
    if ((wp_eecpt_is_stream(wanted) || name_file(report, path)) &&
        wp_eecpt_print(path, wp_eecpt_print_report, report))
        return;
    wp_warn("cannot write the report to %.900s: %s; it follows here", path, strerror(errno));
    wp_copy_text(path, PATH_MAX, "stderr");
    wp_eecpt_print(path, wp_eecpt_print_report, report);
}
