#include "output/text/report.h"

#include "analysis/parts/words.h"
#include "analysis/progress.h"
#include "base/clock.h"
#include "os/process.h"
#include "output/layout/short_names.h"
#include "output/text/sections.h"
#include "output/text/standing.h"

#include <inttypes.h>
#include <string.h>

/* What does not fit on the screen is in the JSON report. */
enum { CALLS_SHOWN = 5, CALLS_BESIDE_HOTSPOTS = 3, NOTES_SHOWN = 8 };
enum { LEAD_COLUMNS = 9, LIBRARY_BYTES = 50 };

static void print_command(FILE *stream, const char *command)
{
    char **form = wp_short_names(&command, 1, wp_screen_columns() - LEAD_COLUMNS);
    fprintf(stream, "Command  %s\n", form ? *form : "");
    wp_short_names_release(form);
}

void wp_print_batch_job(FILE *stream, const wp_summary *summary, bool with_step)
{
    const wp_run_record *run = &summary->run;
    if (!*run->job_id)
        return;
    wp_sentence line = {0};
    wp_say(&line, "%.20s job %.100s", run->scheduler, run->job_id);
    if (with_step && *run->step_id)
        wp_say(&line, ", step %.30s", run->step_id);
    if (*run->array_task_id)
        wp_say(&line, ", task %.30s of array %.100s", run->array_task_id, run->array_job_id);
    if (*run->user)
        wp_say(&line, ", user %.100s", run->user);
    if (*run->account)
        wp_say(&line, ", account %.100s", run->account);
    wp_print_paragraph(stream, "Batch    ", line.text);
}

void wp_print_job(FILE *stream, const wp_summary *summary)
{
    const wp_run_record *run = &summary->run;
    print_command(stream, run->command);
    wp_sentence job = {0};
    if (wp_summary_saw_mpi(summary))
        wp_say(&job, "%" PRId64 " rank%s on %" PRId64 " node%s, ", run->ranks,
               wp_plural((size_t)run->ranks), run->nodes, wp_plural((size_t)run->nodes));
    if (!summary->missing.count && (wp_summary_saw_mpi(summary) || summary->has_useful))
        wp_say(&job, "%zu thread%s, ", summary->threads.count, wp_plural(summary->threads.count));
    /* An MPI describes itself at length, but starts with its name and version. */
    if (wp_summary_saw_mpi(summary))
        wp_say(&job, "%.*s", (int)WP_MIN(strcspn(run->mpi_library, ",\n"), LIBRARY_BYTES),
               run->mpi_library);
    else
        wp_say(&job, "no MPI was measured");
    wp_print_paragraph(stream, "Job      ", job.text);
    wp_print_batch_job(stream, summary, true);
}

/* A job that has not saved yet, or keeps to its schedule of saves, may well be running. */
static void print_state(FILE *stream, const wp_summary *summary)
{
    if (summary->complete)
        return;
    wp_job_status status = wp_find_state(summary, wp_read_clock_ns(CLOCK_REALTIME));
    wp_figure age = wp_say_seconds(status.age_seconds);
    wp_sentence line = {0};
    if (summary->has_failed || status.state == WP_JOB_IS_SILENT)
        wp_say(&line, "cut short: the job did not run to its end");
    else if (status.state == WP_JOB_IS_STARTING)
        wp_say(&line, "started %s ago, and has saved nothing", age.text);
    else
        wp_say(&line, "running when it was last saved, %s ago", age.text);
    wp_print_paragraph(stream, "State    ", line.text);
}

static void print_overhead(FILE *stream, const wp_summary *summary)
{
    if (wp_overhead_share(summary) < 0)
        return;
    wp_sentence line = {0};
    wp_say(&line, "about %.2f%% of the threads' time (%s), by wattpath's own estimate",
           100 * wp_overhead_share(summary), wp_say_seconds(summary->overhead_seconds).text);
    wp_print_paragraph(stream, "Overhead ", line.text);
    if (wp_overhead_is_large(summary))
        wp_print_paragraph(stream, "Warning  ",
                           "That overhead is large. Without wattpath the program is faster, and "
                           "its losses may differ. 'wattpath run --measure' can measure less.");
}

static void add_call(wp_table *table, const char *name, const wp_call_figures *call, double of)
{
    wp_table_add(
        table,
        &(wp_row){name,
                  {wp_say_figure("%.0Lf", call->calls).text, wp_say_bytes((double)call->bytes).text,
                   wp_say_seconds(call->seconds).text,
                   wp_say_figure("%.1f%%", of > 0 ? 100 * call->seconds / of : 0).text}});
}

static void print_calls(FILE *stream, const wp_summary *summary)
{
    if (!summary->has_mpi)
        return;
    double thread_seconds = wp_ladder_total(&summary->thread_seconds);
    wp_table table = {
        "Costliest MPI calls",
        .name_columns = 30,
        {{"calls", 15}, {"bytes", 11}, {"thread-seconds", 16, .brief = "thread-s"}, {"of run", 8}}};
    size_t shown = wp_hotspots_shown(summary) ? CALLS_BESIDE_HOTSPOTS : CALLS_SHOWN;
    for (size_t i = 0; i < WP_MIN(summary->calls.count, shown); i++)
        add_call(&table, summary->calls.items[i]->name, &summary->calls.items[i]->total,
                 thread_seconds);
    if (summary->calls.count > shown)
        add_call(&table, wp_say_figure("all %zu together", summary->calls.count).text,
                 &summary->mpi, thread_seconds);
    wp_table_print(stream, &table);
}

static void print_notes(FILE *stream, const wp_summary *summary)
{
    if (summary->notes.count)
        fputc('\n', stream);
    size_t shown = summary->notes.count <= NOTES_SHOWN + 1 ? summary->notes.count : NOTES_SHOWN;
    for (size_t i = 0; i < shown; i++)
        wp_print_paragraph(stream, "- ", summary->notes.items[i]);
    if (shown < summary->notes.count)
        fprintf(stream, "- 'wattpath report --json' has %zu more notes.\n",
                summary->notes.count - shown);
}

static void (*const sections[])(FILE *, const wp_summary *) = {
    wp_print_job,
    print_state,
    wp_print_time,
    wp_print_energy,
    wp_print_gpus,
    wp_print_cost,
    wp_print_counters_beside,
    wp_print_usage,
    print_overhead,
    wp_print_standing,
    wp_print_efficiency,
    wp_print_regions,
    wp_print_metrics,
    wp_print_functions,
    wp_print_hotspots,
    print_calls,
    wp_print_sites,
    wp_print_largest_loss,
    wp_print_verdict,
    wp_print_holders,
    print_notes,
};

void wp_report_text(FILE *stream, const wp_summary *summary)
{
    for (size_t i = 0; i < WP_COUNT_OF(sections); i++)
        sections[i](stream, summary);
}
