/* libwattpath.so, which `wattpath run` preloads. */
#include "adapters/functions/profile.h"
#include "adapters/metric_plugins/observer.h"
#include "compat/mpitrace/observer.h"
#include "library/start.h"
#include "runtime/solo.h"
#include "trace/observer.h"

/* The trace starts first, so that it has the plugins' first samples. */
static const wp_observer *const observers[] = {&wp_trace_observer, &wp_metric_plugins_observer,
                                               &wp_mpitrace_observer, &wp_functions_observer, NULL};

static void start_job_for_functions(void)
{
    wp_start_unless_mpi_will(true);
    wp_solo_keep();
}

static __attribute__((constructor)) void allow_functions(void)
{
    wp_profile_allow(start_job_for_functions);
}

const wp_product wp_this_product = {.keeps_results = true, .observers = observers};
