/* libwattpath.so, which `wattpath run` preloads. */
#include "adapters/metric_plugins/observer.h"
#include "compat/mpitrace/observer.h"
#include "trace/observer.h"

/* The trace starts first, so that it has the plugins' first samples. */
static const wp_observer *const observers[] = {&wp_trace_observer, &wp_metric_plugins_observer,
                                               &wp_mpitrace_observer, NULL};

const wp_product wp_this_product = {.keeps_results = true, .observers = observers};
