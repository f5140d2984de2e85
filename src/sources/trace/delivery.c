#include "sources/trace/delivery.h"

#include "job/transfer.h"

#include <errno.h>

typedef struct {
    const wp_job *job;
    int node, failure;
    wp_trace_file file;
    wp_trace_header header;
    bool has_begun;
} trace_copy;

static ssize_t read_piece(void *file, void *piece, size_t size, off_t offset)
{
    return wp_trace_file_read(file, piece, size, offset);
}

/* The copy counts as finished only once all of it is there. */
static bool begin_copy(trace_copy *copy, const void *piece)
{
    char path[PATH_MAX];
    memcpy(&copy->header, piece, sizeof copy->header);
    wp_trace_header unfinished = copy->header;
    unfinished.finished = false;
    return copy->has_begun = wp_trace_path(path, copy->job->directory.path, copy->node) &&
                             wp_trace_file_create(&copy->file, path, &unfinished);
}

static bool take_piece(void *context, const void *piece, size_t size)
{
    trace_copy *copy = context;
    size_t skipped = copy->has_begun ? 0 : WP_MIN(sizeof copy->header, size);
    if ((!copy->has_begun && !begin_copy(copy, piece)) ||
        !wp_trace_file_append(&copy->file, (const char *)piece + skipped, size - skipped))
        copy->failure = errno;
    return !copy->failure;
}

static int receive_trace(const wp_job *job, int node)
{
    trace_copy copy = {job, node, .file.descriptor = -1};
    if (wp_receive_file(&job->leaders, node, take_piece, &copy) && copy.has_begun &&
        !wp_trace_file_seal(&copy.file, &copy.header, 0))
        copy.failure = errno;
    return wp_trace_file_close(&copy.file) || copy.failure ? copy.failure : errno;
}

int wp_trace_deliver(const wp_job *job, wp_trace_file *scratch)
{
    const wp_group *leaders = &job->leaders;
    int first_failure = 0;
    for (int node = 0; (node = wp_group_first(leaders, scratch && leaders->rank > node)) > 0;) {
        int failure = leaders->rank == 0      ? receive_trace(job, node)
                      : leaders->rank == node ? wp_send_file(leaders, 0, read_piece, scratch)
                                              : 0;
        first_failure = first_failure ? first_failure : failure;
    }
    return first_failure;
}
