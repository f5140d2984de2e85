/* When the sampling of a program starts without a job, and what else ends it. */
#include "base/scoped.h"
#include "job/lifecycle.h"
#include "preload/start.h"
#include "preload/symbols.h"
#include "preload/wattpath/next.h"
#include "sources/stacks/sampler.h"
#include "sources/stacks/timer.h"

#include <linux/prctl.h>

static bool is_mpi(const wp_loaded_module *module, void *unused)
{
    (void)unused;
    return wp_module_symbol(module, "PMPI_Init") && !wp_module_is_wattpath(module);
}

static bool may_have_no_job(void)
{
    return wp_library_measures() && !wp_find_module(is_mpi, NULL);
}

static __attribute__((constructor(103))) void allow_timers(void)
{
    WP_KEEP_ERRNO;
    wp_timer_is_hidden = wp_is_first_definition("sigaction");
}

static __attribute__((constructor)) void sample_command(void)
{
    if (wp_job_present_stage() == WP_JOB_NONE)
        wp_sampler_start_for_command(may_have_no_job);
}

#if WP_CAN_SAMPLE
/* An ordinary user gives up new privileges first, by whichever call the filter is then set. */
typedef int process_control(int option, long b, long c, long d, long e);
WP_STAND_BEFORE(process_control, prctl);
int own_prctl(int option, long b, long c, long d, long e)
{
    if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS)
        wp_sampler_confine();
    return WP_NEXT_OF(prctl)(option, b, c, d, e);
}
#endif
