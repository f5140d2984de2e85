#include "os/timed_worker.h"

#include "os/futex.h"

static void serve(void *context)
{
    wp_timed_worker *worker = context;
    /* Stopping the thread wakes it through `asked` too. */
    if (worker->thread.last || atomic_load(&worker->asked) == atomic_load(&worker->done))
        return;
    worker->work(worker->context);
    wp_futex_raise(&worker->done);
}

bool wp_timed_worker_start(wp_timed_worker *worker, void (*work)(void *), void *context)
{
    *worker = (wp_timed_worker){work, context};
    return wp_periodic_start_wakeable(&worker->thread, WP_NS_PER_S, serve, worker, &worker->asked);
}

bool wp_timed_worker_await(wp_timed_worker *worker, int64_t patience_ns)
{
    return wp_futex_await(&worker->done, atomic_load(&worker->asked) - 1,
                          wp_monotonic_ns() + patience_ns);
}

bool wp_timed_worker_ask(wp_timed_worker *worker, int64_t patience_ns)
{
    /* The thread ends by itself once the program's own have. */
    if (!worker->thread.running || atomic_load(&worker->thread.cpu_ns)) {
        worker->work(worker->context);
        return true;
    }
    wp_futex_raise(&worker->asked);
    return wp_timed_worker_await(worker, patience_ns);
}
