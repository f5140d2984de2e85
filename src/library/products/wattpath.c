/* libwattpath.so, which `wattpath run` preloads. */
#include "runtime/observer.h"

extern const wp_observer wp_mpitrace_observer __attribute__((weak));
extern const wp_observer wp_trace_observer __attribute__((weak));
extern const wp_observer wp_metric_plugins_observer __attribute__((weak));

static const wp_observer *observers[4];

static __attribute__((constructor)) void list_observers(void)
{
    /* The trace finishes last, because the plugins hand it their samples as they finish. */
    const wp_observer *all[] = {&wp_mpitrace_observer, &wp_metric_plugins_observer,
                                &wp_trace_observer};
    for (size_t i = 0, count = 0; i < WP_COUNT_OF(all); i++)
        if (all[i])
            observers[count++] = all[i];
}

const wp_product wp_this_product = {.keeps_results = true, .observers = observers};
