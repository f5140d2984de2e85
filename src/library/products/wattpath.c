/* libwattpath.so, which `wattpath run` preloads. */
#include "adapters/functions/profile.h"
#include "adapters/metric_plugins/observer.h"
#include "compat/mpitrace/observer.h"
#include "filter/imports.h"
#include "library/start.h"
#include "library/symbols.h"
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

/* The first hook may come late, on many threads at once, or in a signal handler. */
static __attribute__((constructor)) void allow_functions(void)
{
    static const char hook[] = "__cyg_profile_func_enter";
    wp_profile_allow(start_job_for_functions, wp_is_imported(hook) && wp_is_first_definition(hook));
}

const wp_product wp_this_product = {.keeps_results = true, .observers = observers};
