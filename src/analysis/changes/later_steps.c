#include "analysis/changes/later_steps.h"

#include "analysis/job_files.h"
#include "format/results/directory.h"

bool wp_visit_later_steps(const wp_summary *first, const char *directory, wp_step_visitor *visit,
                          void *context, wp_error *error)
{
    bool whole = true;
    for (size_t i = 1; whole && i < first->steps.rows.count; i++) {
        const wp_step_row *row = &first->steps.rows.items[i];
        char path[PATH_MAX];
        if (row->is_damaged || !wp_directory_of_job(path, directory, row->number))
            continue;
        wp_summary step = {0};
        whole = wp_load_job(&step, path, NULL, error) &&
                (visit(context, &step) || wp_fail(error, "out of memory"));
        wp_summary_release(&step);
    }
    return whole;
}
