#include "energy/deputy.h"

#include "base/futex.h"

static void serve(void *context)
{
    wp_deputy *deputy = context;
    /* Stopping the thread rings the same bell. */
    if (deputy->thread.last || atomic_load(&deputy->asked) == atomic_load(&deputy->done))
        return;
    deputy->work(deputy->context);
    wp_futex_raise(&deputy->done);
}

bool wp_deputy_start(wp_deputy *deputy, void (*work)(void *), void *context)
{
    *deputy = (wp_deputy){work, context};
    return wp_sampler_start_with_bell(&deputy->thread, WP_NS_PER_S, serve, deputy, &deputy->asked);
}

bool wp_deputy_await(wp_deputy *deputy, int64_t patience_ns)
{
    return wp_futex_await(&deputy->done, atomic_load(&deputy->asked) - 1,
                          wp_monotonic_ns() + patience_ns);
}

bool wp_deputy_ask(wp_deputy *deputy, int64_t patience_ns)
{
    /* The thread ends by itself once the program's own have. */
    if (!deputy->thread.running || atomic_load(&deputy->thread.cpu_ns)) {
        deputy->work(deputy->context);
        return true;
    }
    wp_futex_raise(&deputy->asked);
    return wp_deputy_await(deputy, patience_ns);
}
