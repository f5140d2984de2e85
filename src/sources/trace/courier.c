#include "sources/trace/courier.h"

#include <errno.h>

static char parcel[256 << 10];

static int send_file(const wp_group *leaders, wp_trace_file *file)
{
    for (off_t offset = 0;;) {
        int64_t size = file ? wp_trace_file_read(file, parcel, sizeof parcel, offset) : 0;
        int failure = size < 0 ? errno : 0;
        leaders->ops->send(leaders, &size, sizeof size, 0);
        if (size <= 0)
            return failure;
        leaders->ops->send(leaders, parcel, (size_t)size, 0);
        offset += size;
    }
}

/* The copy counts as finished only once all of it is there. */
static bool begin_copy(wp_trace_file *copy, const wp_job *job, int node, wp_trace_header *header)
{
    char path[PATH_MAX];
    memcpy(header, parcel, sizeof *header);
    wp_trace_header unfinished = *header;
    unfinished.finished = false;
    return wp_trace_path(path, job->directory.path, node) &&
           wp_trace_file_create(copy, path, &unfinished);
}

static int receive_file(const wp_job *job, int node)
{
    const wp_group *leaders = &job->leaders;
    wp_trace_file copy = {.descriptor = -1};
    wp_trace_header header;
    int failure = 0;
    int64_t size, total = 0;
    for (;; total += size) {
        leaders->ops->receive(leaders, &size, sizeof size, node);
        if (size <= 0)
            break;
        leaders->ops->receive(leaders, parcel, (size_t)size, node);
        size_t skipped = total ? 0 : WP_MIN(sizeof header, (size_t)size);
        if (!failure && ((!total && !begin_copy(&copy, job, node, &header)) ||
                         !wp_trace_file_append(&copy, parcel + skipped, (size_t)size - skipped)))
            failure = errno;
    }
    if (total && size == 0 && !failure && !wp_trace_file_seal(&copy, &header, 0))
        failure = errno;
    return wp_trace_file_close(&copy) || failure ? failure : errno;
}

int wp_trace_deliver(const wp_job *job, wp_trace_file *stranded)
{
    const wp_group *leaders = &job->leaders;
    int64_t any = stranded != NULL;
    leaders->ops->maximum(leaders, &any, 1);
    if (!any)
        return 0;
    if (leaders->rank != 0) {
        /* Waiting for its turn keeps a node from filling rank 0's memory with early messages. */
        leaders->ops->receive(leaders, &any, sizeof any, 0);
        return send_file(leaders, stranded);
    }
    int first_failure = 0;
    for (int node = 1; node < leaders->size; node++) {
        leaders->ops->send(leaders, &any, sizeof any, node);
        int failure = receive_file(job, node);
        first_failure = first_failure ? first_failure : failure;
    }
    return first_failure;
}
