#include "cli/export_stacks.h"

#include "analysis/naming/symbols.h"
#include "cli/command.h"
#include "cli/printing/output.h"
#include "output/export/folded.h"
#include "output/pprof/pprof.h"

#include <string.h>
#include <unistd.h>

static const struct {
    const char *word, *missing;
} figures[WP_STACK_FIGURES] = {
    [WP_BY_SECONDS] = {"seconds", "no call stacks"},
    [WP_BY_JOULES] = {"joules", "call stacks, but not their energy"},
    [WP_BY_PATH] = {"path", "call stacks, but not which of them are on the critical path"},
};

wp_stack_figure wp_parse_stack_figure(const char *word)
{
    for (wp_stack_figure figure = 0; figure < WP_STACK_FIGURES; figure++)
        if (strcmp(word, figures[figure].word) == 0)
            return figure;
    wp_refuse(WP_EXIT_REFUSED, "--by takes seconds, joules or path");
}

typedef struct {
    wp_summary summary;
    wp_stack_figure figure;
} stack_export;

static bool require(const wp_summary *summary, wp_stack_figure figure, const char *directory,
                    wp_error *error)
{
    return wp_profile_has(&summary->profile, figure) ||
           wp_fail(error, "%s holds %s; 'wattpath report' shows what was measured", directory,
                   figures[figure].missing);
}

/* Release the summary after a failure too. */
static bool load(stack_export *work, const char *directory, wp_error *error)
{
    return wp_summary_load(&work->summary, directory, error) &&
           (wp_summary_name_places(&work->summary) || wp_fail(error, "out of memory")) &&
           require(&work->summary, WP_BY_SECONDS, directory, error) &&
           require(&work->summary, work->figure, directory, error);
}

static bool write_pprof(FILE *stream, const void *summary, wp_error *error)
{
    return isatty(fileno(stream))
               ? wp_fail(error, "pprof's format is binary; send it to a file or a pipe")
               : wp_export_pprof(stream, summary, error);
}

bool wp_export_pprof_file(const char *path, const char *directory, wp_error *error)
{
    stack_export work = {.figure = WP_BY_SECONDS};
    bool done =
        load(&work, directory, error) && wp_write_output(path, write_pprof, &work.summary, error);
    wp_summary_release(&work.summary);
    return done;
}

static bool write_folded(FILE *stream, const void *context, wp_error *error)
{
    const stack_export *work = context;
    return wp_export_folded(stream, &work->summary.profile, work->figure) ||
           wp_fail(error, "out of memory");
}

static void tell_caveat(const wp_summary *summary, wp_stack_figure figure)
{
    const char *caveat = wp_figure_caveat(summary, figure);
    if (caveat)
        wp_complain("%s", caveat);
}

bool wp_export_folded_file(const char *path, const char *directory, wp_stack_figure figure,
                           wp_error *error)
{
    stack_export work = {.figure = figure};
    bool done = load(&work, directory, error) && wp_write_output(path, write_folded, &work, error);
    /* The format has no room for a label. */
    if (done)
        tell_caveat(&work.summary, WP_BY_SECONDS);
    if (done && figure != WP_BY_SECONDS)
        tell_caveat(&work.summary, figure);
    wp_summary_release(&work.summary);
    return done;
}
