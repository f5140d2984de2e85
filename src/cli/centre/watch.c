#include "cli/centre/watch.h"

#include "base/centre.h"
#include "base/text.h"
#include "centre/yield.h"
#include "energy/sharing/claims.h"
#include "format/results/directory.h"
#include "os/futex.h"
#include "os/process.h"

static struct {
    _Atomic uint32_t *state, has_ended;
    const wp_supervisor *ended;
    const char *directory;
    int64_t patience_ns;
    wp_claim claim;
} watch;

bool wp_watch_open(void)
{
    const char *patience = getenv(WP_CENTRE_PATIENCE);
    return patience && wp_parse_duration(patience, 0, &watch.patience_ns) &&
           (watch.state = wp_yield_open());
}

/* Others see a run's jobs in place of its command, so a job without cores frees them all. */
static void yield(void)
{
    wp_claim_publish(&watch.claim, &(wp_cpus){0}, 1);
    *watch.state = WP_YIELD_DONE;
    wp_futex_wake(watch.state);
}

static void *keep_watch(void *unused)
{
    (void)unused;
    wp_futex_await(watch.state, WP_YIELD_NOT_ASKED, INT64_MAX);
    if (*watch.state == WP_YIELD_ASKED)
        yield();
    wp_futex_await(&watch.has_ended, false, INT64_MAX);
    wp_sleep_ns(watch.patience_ns);
    wp_warn("gave up finishing %s after %g s", watch.directory,
            wp_seconds((double)watch.patience_ns));
    wp_supervisor_exit(watch.ended);
}

void wp_watch_begin(const wp_settings *settings)
{
    if (!watch.state)
        return;
    watch.directory = settings->output;
    watch.claim = wp_claim_for(settings->sysfs, wp_directory_run_mark(), 1);
    pthread_t thread;
    wp_start_quiet_thread(&thread, keep_watch, NULL);
}

void wp_watch_end(const wp_supervisor *ended)
{
    if (!watch.state)
        return;
    watch.ended = ended;
    atomic_compare_exchange_strong(watch.state, &(uint32_t){WP_YIELD_NOT_ASKED}, WP_YIELD_TOO_LATE);
    wp_futex_wake(watch.state);
    wp_futex_raise(&watch.has_ended);
}

bool wp_watch_has_yielded(void)
{
    return watch.state && (*watch.state == WP_YIELD_ASKED || *watch.state == WP_YIELD_DONE);
}
