/* libwattpath.so, which `wattpath run` preloads. */
#include "compat/mpitrace/observer.h"
#include "trace/observer.h"

static const wp_observer *const observers[] = {&wp_mpitrace_observer, &wp_trace_observer, NULL};

const wp_product wp_this_product = {.keeps_results = true, .observers = observers};
