#include "centre/patience.h"

#include "base/centre.h"
#include "base/text.h"
#include "os/limits.h"
#include "os/timed_worker.h"

#include <string.h>
#include <unistd.h>

static struct {
    pid_t process; /* that has the thread; a forked child has not */
    wp_timed_worker worker;
    int64_t patience_ns;
    wp_file_work *work;
    char *request, *data;
} helper;

static void do_work(void *unused)
{
    (void)unused;
    helper.work(helper.request, helper.data);
}

static bool has_thread(void)
{
    if (helper.process == getpid())
        return true;
    const char *patience = wp_serves_centre() ? getenv(WP_CENTRE_PATIENCE) : NULL;
    if (!patience || !wp_parse_duration(patience, 0, &helper.patience_ns) ||
        wp_limit_on_threads() || !wp_timed_worker_start(&helper.worker, do_work, NULL))
        return false;
    helper.process = getpid();
    return true;
}

bool wp_within_patience(wp_file_work *work, void *request, size_t request_size, const char *data,
                        size_t data_size)
{
    if (!has_thread()) {
        work(request, data);
        return true;
    }
    if (!wp_timed_worker_await(&helper.worker, 0))
        return false;
    free(helper.request);
    if (!(helper.request = malloc(request_size + data_size)))
        return false;
    helper.work = work;
    helper.data = helper.request + request_size;
    memcpy(helper.request, request, request_size);
    if (data_size)
        memcpy(helper.data, data, data_size);
    if (!wp_timed_worker_ask(&helper.worker, helper.patience_ns))
        return false;
    memcpy(request, helper.request, request_size);
    free(helper.request);
    helper.request = NULL;
    return true;
}

void wp_patience_end(void)
{
    if (helper.process != getpid() || !wp_timed_worker_await(&helper.worker, 0))
        return;
    wp_periodic_stop(&helper.worker.thread);
    helper.process = 0;
}
