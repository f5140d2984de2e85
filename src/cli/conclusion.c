#include "cli/conclusion.h"

#include "analysis/naming/symbols.h"
#include "analysis/parts/words.h"
#include "base/text.h"
#include "cli/printing/messages.h"
#include "cli/printing/tariff.h"
#include "cli/printing/text_report.h"
#include "cli/supervision/outside_results.h"
#include "launch/launcher.h"
#include "os/process.h"
#include "output/layout/screen.h"
#include "output/text/sections.h"

static void print_summary(const wp_summary *summary, const char *directory,
                          const wp_settings *settings)
{
    wp_fit_screen_to(stderr);
    wp_print_rule(stderr, "wattpath");
    wp_print_results(stderr, summary, directory, settings);
    fputs("\nResults  ", stderr);
    wp_print_within(stderr, directory, PATH_MAX);
    fputc('\n', stderr);
}

/*
 * Ranks mostly leave together. One that stays longer saves a later exit, which this has not read.
 */
static bool have_ranks_left(const wp_summary *summary)
{
    const wp_node_whole *node = summary->nodes.count ? &summary->nodes.items[0].whole : NULL;
    char list[WP_TEXT_LIMIT] = "", *rest = list;
    if (node && node->has_after && wp_launch_is_one_of_several())
        wp_copy_text(list, sizeof list, node->after.running);
    int64_t pid, deadline_ns = wp_monotonic_ns() + 200 * WP_NS_PER_MS;
    for (const char *word; (word = wp_next_item(&rest)) && wp_parse_integer(word, &pid);)
        for (; wp_process_cpu_ns((pid_t)pid) >= 0; wp_sleep_ns(WP_NS_PER_MS))
            if (wp_monotonic_ns() > deadline_ns)
                return false;
    return true;
}

/* `lost` says why the total lacks the times between jobs. An incomplete job has had its warning. */
static void conclude_job(const char *directory, const wp_settings *settings, const wp_error *lost,
                         bool has_failed)
{
    wp_summary summary;
    wp_error error;
    bool loaded = wp_summary_load(&summary, directory, &error);
    if (!loaded ||
        (wp_summary_name_places(&summary) && !wp_summary_save_places(&summary, directory, &error)))
        wp_complain("%s", error.text);
    else if (lost && summary.complete)
        wp_complain("%s", lost->text);
    if (loaded && !settings->quiet && !have_ranks_left(&summary))
        summary.whole.at_least |= wp_summary_note(
            &summary,
            "Other ranks are still running. 'wattpath report' will have them in the total.");
    wp_apply_tariff(&summary, settings);
    summary.has_failed = has_failed;
    if (loaded && !settings->quiet)
        print_summary(&summary, directory, settings);
    fflush(stderr);
    wp_summary_release(&summary);
}

static void conclude_jobs(const wp_settings *settings, const wp_error *lost, bool has_failed)
{
    /* The summary of the first has the later steps too, whose names are saved before it. */
    bool has_first = wp_directory_is_own(settings->output);
    wp_settings later = *settings;
    later.quiet |= has_first;
    char path[PATH_MAX];
    for (int job = 2;
         wp_directory_of_job(path, settings->output, job) && wp_directory_holds_results(path);
         job++)
        if (wp_directory_is_own(path))
            conclude_job(path, &later, NULL, has_failed);
    if (has_first)
        conclude_job(settings->output, settings, lost, has_failed);
}

/* Why the total of a command with jobs lacks something, or NULL. */
static const wp_error *save_beside_jobs(const wp_outside_meter *outside, const char *program)
{
    static wp_error lost;
    if (!wp_outside_save_beside_jobs(outside, program, &lost))
        return &lost;
    int steps = wp_count_unseen_steps(outside->settings->output);
    wp_fail(&lost, "the total lacks the tasks of %d step%s in which nothing was profiled", steps,
            wp_plural((size_t)steps));
    return steps ? &lost : NULL;
}

void wp_conclude_jobs(const wp_settings *settings)
{
    conclude_jobs(settings, NULL, false);
}

void wp_conclude_command(wp_outside_saver *saver)
{
    const wp_outside_meter *outside = saver->outside;
    const wp_settings *settings = outside->settings;
    wp_error error;
    /* An MPI job whose directory has gone to another run has said so itself. */
    bool is_settled = outside->hosts ? wp_directory_has_own_job(settings->output)
                                     : wp_directory_holds_results(settings->output);
    bool has_jobs = outside->has_own_job || is_settled;
    const wp_error *lost = has_jobs ? save_beside_jobs(outside, saver->command[0]) : NULL;
    if (!has_jobs && !wp_outside_save(outside, saver->supervisor, saver->command, &error)) {
        wp_complain("%s", error.text);
        return;
    }
    wp_outside_saver_withdraw(saver, true);
    conclude_jobs(settings, lost, saver->supervisor->status != 0);
}

/* The last task to end prints the summary, so that none has to wait. */
void wp_conclude_task(wp_outside_saver *saver)
{
    const wp_outside_meter *outside = saver->outside;
    const wp_step_task *task = outside->task;
    const wp_settings *settings = outside->settings;
    wp_error error;
    if (task->rank == 0 && wp_directory_holds_results(task->own_directory))
        conclude_job(task->own_directory, settings, NULL, saver->supervisor->status != 0);
    bool saved = wp_outside_save(outside, saver->supervisor, saver->command, &error);
    if (saved)
        wp_outside_saver_withdraw(saver, task->was_last);
    if (saved && task->was_last)
        conclude_job(settings->output, settings, NULL, saver->supervisor->status != 0);
    else if (task->rank == 0 && !saved)
        wp_complain("%s", error.text);
    else if (task->rank == 0 && !settings->quiet)
        wp_complain("the step's last task will print the summary, as does 'wattpath report %.900s'",
                    settings->output);
}
