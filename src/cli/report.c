/* wattpath report */
#include "cli/command.h"

#include "analysis/naming/symbols.h"
#include "cli/printing/output.h"
#include "cli/printing/tariff.h"
#include "cli/printing/text_report.h"
#include "format/results/directory.h"
#include "output/html/report.h"
#include "output/json/report.h"
#include "output/layout/screen.h"

static const wp_switch switches[] = {
    {"json", "print every figure, as JSON"},
    {"html", "write one page with charts, to a file that must not exist", "FILE"},
    {0}};
enum { JSON = 1 << 0, HTML = 1 << 1 };

typedef struct {
    wp_summary *summary;
    const wp_arguments *arguments;
} request;

static bool write_report(FILE *stream, const void *context, wp_error *error)
{
    const request *wanted = context;
    const char *directory = wanted->arguments->operands[0];
    char base[PATH_MAX];
    if (wanted->arguments->switches == HTML)
        return wp_report_html(stream, wanted->summary,
                              wp_first_step_alone(base, directory) ? base : directory, error);
    if (wanted->arguments->switches == JSON)
        return wp_report_json(stream, wanted->summary) || wp_fail(error, "out of memory");
    wp_fit_screen_to(stream);
    wp_print_results(stream, wanted->summary, directory, &wanted->arguments->settings);
    return true;
}

static int report(wp_arguments *arguments)
{
    if (arguments->operand_count != 1 || arguments->switches == (JSON | HTML))
        wp_refuse(WP_EXIT_REFUSED,
                  "report needs one results directory, and one format: wattpath report %s",
                  wp_report_command.usage);
    const char *directory = arguments->operands[0];
    wp_summary summary;
    wp_error error;
    bool done = wp_summary_load(&summary, directory, &error) &&
                (wp_summary_name_places(&summary) || wp_fail(&error, "out of memory"));
    if (done) {
        wp_apply_tariff(&summary, &arguments->settings);
        done = wp_write_output(arguments->switches == HTML ? arguments->values[1] : "-",
                               write_report, &(request){&summary, arguments}, &error);
    }
    if (!done)
        wp_complain("%s", error.text);
    wp_summary_release(&summary);
    return done ? 0 : WP_EXIT_FAILURE;
}

const wp_command wp_report_command = {
    .name = "report",
    .usage = "[--json | --html FILE] DIR",
    .purpose = "Print or draw the results of a run",
    .switches = switches,
    .settings = "price currency carbon",
    .main = report,
};
