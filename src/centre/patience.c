#include "centre/patience.h"

#include "base/centre.h"
#include "base/text.h"
#include "os/limits.h"
#include "os/timed_worker.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static struct {
    int64_t patience_ns; /* 0 where the caller does the work */
    pid_t process;       /* that has started the thread; a forked child lacks it */
    bool has_started, has_waited_again;
    wp_timed_worker worker;
    wp_file_work *work;
    char *request, *data;
} helper;

static void do_work(void *unused)
{
    (void)unused;
    helper.work(helper.request, helper.data);
}

void wp_patience_begin(void)
{
    const char *patience = wp_serves_centre() ? getenv(WP_CENTRE_PATIENCE) : NULL;
    if (!patience || wp_limit_on_threads() || !wp_parse_duration(patience, 0, &helper.patience_ns))
        helper.patience_ns = 0;
    helper.has_started = helper.has_started && helper.process == getpid();
}

/* The thread ends by itself once the program's own have, and the exit then needs another. */
static bool has_thread(void)
{
    if (helper.patience_ns && (!helper.has_started || atomic_load(&helper.worker.thread.cpu_ns))) {
        helper.has_started = wp_timed_worker_start(&helper.worker, do_work, NULL);
        helper.process = getpid();
    }
    return helper.patience_ns && helper.has_started;
}

/* A file system that is only slow must not cost the last save. */
static bool is_idle(void)
{
    bool is_done =
        wp_timed_worker_await(&helper.worker, helper.has_waited_again ? 0 : helper.patience_ns);
    helper.has_waited_again = !is_done;
    return is_done;
}

bool wp_within_patience(wp_file_work *work, void *request, size_t request_size, const char *data,
                        size_t data_size)
{
    if (!has_thread()) {
        work(request, data);
        return true;
    }
    if (!is_idle())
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
    if (!helper.has_started || helper.process != getpid() ||
        !wp_timed_worker_await(&helper.worker, 0))
        return;
    wp_periodic_stop(&helper.worker.thread);
    helper.has_started = false;
}
