/* libwattpath.so, which `wattpath run` preloads. */
#include "code/imports.h"
#include "compat/mpitrace/source.h"
#include "job/solo.h"
#include "preload/start.h"
#include "preload/symbols.h"
#include "sources/functions/source.h"
#include "sources/metric_plugins/source.h"
#include "sources/trace/source.h"

/* The trace starts first, so that it has the plugins' first samples. */
static const wp_source *const sources[] = {&wp_trace_source, &wp_metric_plugins_source,
                                           &wp_mpitrace_source, &wp_functions_source, NULL};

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

const wp_product wp_this_product = {.keeps_results = true, .sources = sources};
