/* When a program is sampled that may never have a job. */
#include "base/scoped.h"
#include "job/lifecycle.h"
#include "preload/start.h"
#include "preload/symbols.h"
#include "sources/stacks/sampler.h"
#include "sources/stacks/timer.h"

static bool is_mpi(const wp_loaded_module *module, void *unused)
{
    (void)unused;
    return wp_module_symbol(module, "PMPI_Init") && !wp_module_is_wattpath(module);
}

static bool may_have_no_job(void)
{
    return wp_job_present_stage() == WP_JOB_NONE && wp_library_measures() &&
           !wp_find_module(is_mpi, NULL);
}

static __attribute__((constructor(103))) void allow_timers(void)
{
    WP_KEEP_ERRNO;
    wp_timer_is_hidden = wp_is_first_definition("sigaction");
}

static __attribute__((constructor)) void sample_command(void)
{
    wp_sampler_start_for_command(may_have_no_job);
}
