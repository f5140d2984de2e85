/* wattpath export */
#include "cli/command.h"

#include "base/clock.h"
#include "cli/export_filter.h"
#include "report/trace_csv.h"
#include "report/trace_reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define USAGE "(--csv | --scorep-filter) FILE DIR"

static const wp_switch switches[] = {
    {"csv", "write the trace as a table to FILE, which must not exist; - is standard output"},
    {"scorep-filter", "write the filtered functions to FILE, as a Score-P filter file"},
    {0}};
enum { SWITCH_CSV = 1 << 0, SWITCH_FILTER = 1 << 1 };

/* Beyond this, messages between nodes may well seem to arrive before they were sent. */
#define DOUBTFUL_CLOCK_NS (100 * WP_NS_PER_US)

typedef struct {
    const char *path;
    FILE *stream;
    bool has_heading;
} table;

static bool cannot_write(const table *output, wp_error *error)
{
    return wp_fail(error, "cannot write %s: %s",
                   output->stream == stdout ? "to standard output" : output->path, strerror(errno));
}

/* It waits for the first row, so that a run without a trace prints nothing. */
static void write_heading(table *output)
{
    if (!output->has_heading)
        wp_trace_csv_heading(output->stream);
    output->has_heading = true;
}

static bool write_row(void *context, const wp_traced *record, wp_error *error)
{
    table *output = context;
    write_heading(output);
    return (wp_trace_csv_row(output->stream, record) && !ferror_unlocked(output->stream)) ||
           cannot_write(output, error);
}

static void print_caveat(void *context, const char *text)
{
    (void)context;
    wp_complain("%s", text);
}

static bool export_csv(const char *path, const char *directory, wp_error *error)
{
    bool is_file = strcmp(path, "-") != 0;
    table output = {.path = path, .stream = is_file ? fopen(path, "wx") : stdout};
    if (!output.stream)
        return cannot_write(&output, error);
    wp_trace_reading reading = {.visit = write_row, .caveat = print_caveat, .context = &output};
    bool done = wp_read_trace(directory, &reading, error);
    if (done)
        write_heading(&output);
    if ((is_file ? fclose(output.stream) : fflush(stdout)) != 0 && done)
        done = cannot_write(&output, error);
    if (!done && is_file)
        unlink(path);
    if (done && reading.uncertainty_ns > DOUBTFUL_CLOCK_NS)
        wp_complain("the clocks of the nodes agree only to within %.9f s",
                    wp_seconds((double)reading.uncertainty_ns));
    return done;
}

static int export(wp_arguments *arguments)
{
    bool is_filter = arguments->switches == SWITCH_FILTER;
    if ((!is_filter && arguments->switches != SWITCH_CSV) || arguments->operand_count != 2)
        wp_refuse(WP_EXIT_REFUSED,
                  "export needs a format, a file and a results directory: wattpath export " USAGE);
    wp_error error;
    if ((is_filter ? wp_export_filter : export_csv)(arguments->operands[0], arguments->operands[1],
                                                    &error))
        return 0;
    wp_complain("%s", error.text);
    return WP_EXIT_FAILURE;
}

const wp_command wp_export_command = {
    .name = "export",
    .usage = USAGE,
    .purpose = "Hand a run to other tools",
    .switches = switches,
    .main = export,
};
