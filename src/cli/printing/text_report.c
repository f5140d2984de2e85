#include "cli/printing/text_report.h"

#include "analysis/naming/symbols.h"
#include "analysis/parts/words.h"
#include "analysis/step_sums.h"
#include "base/files.h"
#include "cli/printing/tariff.h"
#include "output/text/report.h"

enum { STEPS_IN_FULL = 5 };

static void print_step(FILE *stream, const char *directory, int number, const wp_settings *settings,
                       bool has_failed)
{
    char path[PATH_MAX];
    wp_summary step = {0};
    wp_error error = {"out of memory"};
    wp_print_rule(stream, wp_say_figure("step %d", number).text);
    if (wp_path(path, "%s/job-%d", directory, number) && wp_summary_load(&step, path, &error) &&
        wp_summary_name_places(&step)) {
        wp_apply_tariff(&step, settings);
        step.has_failed = has_failed;
        wp_report_text(stream, &step);
    } else {
        wp_print_paragraph(stream, "", error.text);
    }
    wp_summary_release(&step);
}

void wp_print_results(FILE *stream, const wp_summary *first, const char *directory,
                      const wp_settings *settings)
{
    const wp_step_table *steps = &first->steps;
    if (steps->rows.count < 2) {
        wp_report_text(stream, first);
        return;
    }
    wp_report_steps(stream, first);
    for (size_t i = 0; i < steps->rows.count; i++)
        if (wp_step_is_costly(steps, &steps->rows.items[i], STEPS_IN_FULL))
            print_step(stream, directory, steps->rows.items[i].number, settings, first->has_failed);
    if (steps->rows.count <= STEPS_IN_FULL)
        return;
    wp_sentence rest = {0};
    wp_say(&rest, "Those were the %d costliest steps. 'wattpath report DIR/job-N' shows step N.",
           STEPS_IN_FULL);
    fputc('\n', stream);
    wp_print_paragraph(stream, "", rest.text);
}
