/* wattpath status */
#include "cli/command.h"

#include "analysis/job_files.h"
#include "analysis/naming/symbols.h"
#include "cli/printing/output.h"
#include "format/results/interim.h"
#include "format/results/later_jobs.h"
#include "format/results/reader.h"
#include "os/process.h"
#include "output/json/status.h"
#include "output/layout/screen.h"
#include "output/text/status.h"

#include <sys/stat.h>

static const wp_switch switches[] = {{"json", "print the same as JSON"}, {0}};

typedef struct {
    wp_summary summary;
    wp_job_status status;
    int step; /* 0 if the directory has only one */
} job_view;

static bool write_text(FILE *stream, const void *context, wp_error *error)
{
    (void)error;
    const job_view *view = context;
    wp_fit_screen_to(stream);
    if (view->step)
        fprintf(stream, "Step     %d\n", view->step);
    wp_print_status(stream, &view->summary, &view->status);
    return true;
}

static bool write_json(FILE *stream, const void *context, wp_error *error)
{
    const job_view *view = context;
    return wp_write_json(stream, wp_json_status(&view->summary, &view->status), error);
}

static bool has_finished(void *finished, const wp_record *record, wp_error *error)
{
    (void)error;
    *(bool *)finished |= record->kind == WP_RECORD_RUN && record->run.finished;
    return true;
}

static bool is_unfinished(const char *base, int step)
{
    char directory[PATH_MAX], manifest[PATH_MAX];
    bool finished = false;
    return wp_directory_of_job(directory, base, step) &&
           wp_directory_manifest_path(manifest, directory) &&
           wp_read_results_file(manifest, &(uint64_t){0}, has_finished, &finished,
                                &(wp_error){""}) &&
           !finished;
}

/* Of a script's steps, the last that has not finished, or else the last. 0 if it has only one. */
static int present_step(const char *base)
{
    wp_job_numbers later;
    if (!wp_find_later_jobs(&later, base))
        wp_refuse(WP_EXIT_FAILURE, "out of memory");
    int last = 0, unfinished = later.count && is_unfinished(base, 1) ? 1 : 0;
    for (size_t i = 0; i < later.count; i++) {
        last = later.items[i];
        if (is_unfinished(base, last))
            unfinished = last;
    }
    free(later.items);
    return unfinished ? unfinished : last;
}

static int status(wp_arguments *arguments)
{
    if (arguments->operand_count != 1)
        wp_refuse(WP_EXIT_REFUSED, "status needs one results directory: wattpath status %s",
                  wp_status_command.usage);
    const char *name = arguments->operands[0];
    char directory[PATH_MAX];
    job_view view = {0};
    if (!wp_first_step_alone(directory, name)) {
        view.step = present_step(name);
        if (!wp_directory_of_job(directory, name, WP_MAX(view.step, 1)))
            wp_refuse(WP_EXIT_FAILURE, "the name of the directory is too long");
    }
    struct stat found;
    if (stat(directory, &found) == 0 && S_ISDIR(found.st_mode) &&
        !wp_directory_holds_results(directory) && !wp_directory_holds_interim(directory))
        wp_refuse(WP_EXIT_FAILURE, "%.800s holds no results yet; a job first saves after 2 s",
                  directory);
    wp_error error = {"out of memory"};
    bool done =
        wp_load_job(&view.summary, directory, NULL, &error) &&
        (wp_summary_name_functions(view.summary.latest ? view.summary.latest : &view.summary) ||
         wp_fail(&error, "out of memory"));
    if (done) {
        view.status = wp_find_status(&view.summary, directory, wp_read_clock_ns(CLOCK_REALTIME));
        done = wp_write_output("-", arguments->switches ? write_json : write_text, &view, &error);
    }
    if (!done)
        wp_complain("%s", error.text);
    wp_summary_release(&view.summary);
    return done ? 0 : WP_EXIT_FAILURE;
}

const wp_command wp_status_command = {
    .name = "status",
    .usage = "[--json] DIR",
    .purpose = "Show how a running job is doing, and where its ranks stand",
    .switches = switches,
    .main = status,
};
