/* wattpath report */
#include "cli/command.h"

#include "report/json.h"
#include "report/symbols.h"
#include "report/text.h"
#include "results/directory.h"

static const wp_switch switches[] = {{"json", "print every figure, as JSON"}, {0}};
enum { SWITCH_JSON = 1 << 0 };

static bool note_later_jobs(wp_summary *summary, const char *directory)
{
    char path[PATH_MAX];
    int jobs = 1;
    while (wp_directory_of_job(path, directory, jobs + 1) && wp_directory_holds_results(path))
        jobs++;
    return jobs == 1 ||
           wp_summary_note(summary,
                           "This is the first of %d jobs. The others are in the subdirectories "
                           "from job-2 on.",
                           jobs);
}

static int print_report(wp_summary *summary, const char *directory, bool json)
{
    wp_error error;
    if (!wp_summary_load(summary, directory, &error)) {
        wp_complain("%s", error.text);
        return WP_EXIT_FAILURE;
    }
    bool whole = wp_summary_name_places(summary) && note_later_jobs(summary, directory);
    if (whole && json)
        whole = wp_report_json(stdout, summary);
    else if (whole)
        wp_report_text(stdout, summary);
    if (whole || ferror(stdout))
        return wp_finish_output();
    wp_complain("out of memory");
    return WP_EXIT_FAILURE;
}

static int report(wp_arguments *arguments)
{
    if (arguments->operand_count != 1)
        wp_refuse(WP_EXIT_REFUSED, "report needs one results directory: wattpath report %s",
                  wp_report_command.usage);
    wp_summary summary;
    int status = print_report(&summary, arguments->operands[0], arguments->switches & SWITCH_JSON);
    wp_summary_release(&summary);
    return status;
}

const wp_command wp_report_command = {
    .name = "report",
    .usage = "[--json] DIR",
    .purpose = "Print the results of a run",
    .switches = switches,
    .main = report,
};
