#include "cli/printing/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool wp_write_output(const char *path, wp_output_writer *write, const void *context,
                     wp_error *error)
{
    static char buffer[1 << 18];
    bool is_file = strcmp(path, "-") != 0;
    FILE *stream = is_file ? fopen(path, "wx") : stdout;
    if (!stream)
        return wp_fail(error, "cannot write %s: %s", path, strerror(errno));
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    bool done = write(stream, context, error), failed = ferror(stream);
    if ((is_file ? fclose(stream) : fflush(stream)) != 0 || failed)
        done = wp_fail(error, "cannot write %s: %s", is_file ? path : "to standard output",
                       strerror(errno));
    if (!done && is_file)
        unlink(path);
    return done;
}

bool wp_write_json(FILE *stream, json_t *data, wp_error *error)
{
    bool written = json_dumpf(data, stream,
                              JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)) == 0 &&
                   fputc('\n', stream) > 0;
    json_decref(data);
    return written || wp_fail(error, "out of memory");
}
