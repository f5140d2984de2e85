/* wattpath export */
#include "cli/command.h"

#include "analysis/naming/trace_guide.h"
#include "base/clock.h"
#include "base/files.h"
#include "cli/export_filter.h"
#include "cli/export_stacks.h"
#include "cli/printing/output.h"
#include "format/results/directory.h"
#include "format/results/later_jobs.h"
#include "output/export/csv.h"
#include "output/export/perfetto.h"
#include "output/otf2/otf2.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define USAGE "--FORMAT FILE [--by FIGURE] DIR"

static const wp_switch switches[] = {
    {"otf2", "write the trace for Vampir and others, to a DIR that must not exist", "DIR"},
    {"perfetto", "write the trace for Perfetto to FILE, as JSON", "FILE"},
    {"csv", "write the trace as a table to FILE, which must not exist; - is standard output",
     "FILE"},
    {"scorep-filter", "write the filtered functions to FILE, as a Score-P filter file", "FILE"},
    {"pprof", "write the sampled call stacks to FILE, for pprof", "FILE"},
    {"folded", "write the sampled call stacks to FILE, one to a line, for flame graphs", "FILE"},
    {"by",
     "what --folded counts, in millionths: seconds (the default), joules, or path, which is "
     "seconds on the critical path",
     "FIGURE"},
    {0}};
enum { OTF2, PERFETTO, CSV, FILTER, PPROF, FOLDED, BY }; /* their places in that table */

/* Beyond this, messages between nodes may well seem to arrive before they were sent. */
#define DOUBTFUL_CLOCK_NS (100 * WP_NS_PER_US)

static int shown_percent = -1;

static void show_progress(double done)
{
    int percent = (int)(100 * done);
    if (percent != shown_percent)
        fprintf(stderr, "\rExporting: %d%%", percent);
    shown_percent = percent;
}

static void end_progress(void)
{
    if (shown_percent >= 0)
        fputs("\r               \r", stderr);
    shown_percent = -1;
}

static void print_caveat(const char *text)
{
    end_progress();
    wp_complain("%s", text);
}

typedef struct {
    wp_trace_reading *reading;
    bool (*write)(FILE *stream, wp_trace_reading *reading, wp_error *error);
} text_export;

static bool write_text(FILE *stream, const void *context, wp_error *error)
{
    const text_export *work = context;
    return work->write(stream, work->reading, error);
}

static bool export_trace(unsigned format, const char *path, const char *directory, wp_error *error)
{
    bool is_watched = isatty(STDERR_FILENO) && (*path != '-' || !isatty(STDOUT_FILENO));
    wp_summary summary = {0};
    wp_summary_guide results = wp_guide_load(&summary, directory);
    wp_trace_reading reading = {directory,
                                print_caveat,
                                is_watched ? show_progress : NULL,
                                .misses_calls = summary.mpi_bypassed,
                                .path_is_estimated = summary.path.is_estimated,
                                .guide = &results.guide};
    text_export text = {&reading, format == CSV ? wp_export_csv : wp_export_perfetto};
    bool done = format == OTF2 ? wp_export_otf2(path, &reading, error)
                               : wp_write_output(path, write_text, &text, error);
    end_progress();
    wp_guide_release(&results);
    wp_summary_release(&summary);
    if (done && reading.uncertainty_ns > DOUBTFUL_CLOCK_NS)
        wp_complain("the clocks of the nodes agree only to within %.9f s",
                    wp_seconds((double)reading.uncertainty_ns));
    return done;
}

static bool export_as(unsigned format, wp_stack_figure figure, const char *path,
                      const char *directory, wp_error *error)
{
    switch (format) {
    case FILTER:
        return wp_export_filter(path, directory, error);
    case PPROF:
        return wp_export_pprof_file(path, directory, error);
    case FOLDED:
        return wp_export_folded_file(path, directory, figure, error);
    default:
        return export_trace(format, path, directory, error);
    }
}

/* Puts "-job-N" in front of the file's extensions. */
static bool path_for_step(char path[PATH_MAX], const char *first, int step)
{
    int length = (int)strlen(first);
    while (length > 1 && first[length - 1] == '/')
        length--;
    const char *slash = memrchr(first, '/', (size_t)length), *name = slash ? slash + 1 : first;
    int stem = WP_MIN(
        (int)(name - first) + (*name == '.') + (int)strcspn(name + (*name == '.'), "."), length);
    return wp_path(path, "%.*s-job-%d%.*s", stem, first, step, length - stem, first + stem);
}

/* As a step without MPI does. */
static bool lacks_trace(const char *directory)
{
    DIR *folder = opendir(directory);
    if (!folder)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && fnmatch("node-*.trace", entry->d_name, 0) != 0)
        continue;
    bool is_found = entry;
    closedir(folder);
    return !is_found;
}

/* Each gets a file of its own, as no format has room for several runs. */
static bool export_later_steps(unsigned format, wp_stack_figure figure, const char *first,
                               const char *base)
{
    wp_job_numbers steps;
    bool all_done = wp_find_later_jobs(&steps, base);
    if (!all_done)
        wp_complain("out of memory");
    char directory[PATH_MAX], path[PATH_MAX];
    for (size_t i = 0; i < steps.count && wp_directory_of_job(directory, base, steps.items[i]);
         i++) {
        int step = steps.items[i];
        if (format <= CSV && lacks_trace(directory)) {
            wp_complain("step %d has no trace", step);
            continue;
        }
        if (strcmp(first, "-") == 0) {
            wp_complain("standard output has only the first step; name another as in %.800s",
                        directory);
            break;
        }
        wp_error error = {"the name of the file is too long"};
        bool done =
            path_for_step(path, first, step) && export_as(format, figure, path, directory, &error);
        if (done)
            wp_complain("step %d is in %.900s", step, path);
        else
            wp_complain("step %d: %s", step, error.text);
        all_done &= done;
    }
    free(steps.items);
    return all_done;
}

static int export(wp_arguments *arguments)
{
    unsigned formats = arguments->switches & ~(1U << BY);
    if (__builtin_popcount(formats) != 1 || arguments->operand_count != 1)
        wp_refuse(WP_EXIT_REFUSED, "export needs a format, a file and a results directory, as in "
                                   "'wattpath export --csv FILE DIR'; --help lists the formats");
    unsigned format = __builtin_ctz(formats);
    if (arguments->values[BY] && format != FOLDED)
        wp_refuse(WP_EXIT_REFUSED, "--by goes only with --folded");
    const char *by = arguments->values[BY], *path = arguments->values[format];
    wp_stack_figure figure = by ? wp_parse_stack_figure(by) : WP_BY_SECONDS;
    char base[PATH_MAX];
    const char *directory = arguments->operands[0];
    bool is_alone = wp_first_step_alone(base, directory);
    wp_error error;
    bool done = export_as(format, figure, path, is_alone ? base : directory, &error);
    if (!done)
        wp_complain("%s", error.text);
    done &= is_alone || export_later_steps(format, figure, path, directory);
    return done ? 0 : WP_EXIT_FAILURE;
}

const wp_command wp_export_command = {
    .name = "export",
    .usage = USAGE,
    .purpose = "Hand a run to other tools",
    .switches = switches,
    .main = export,
};
