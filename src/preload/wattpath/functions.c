/* When the profile of instrumented functions starts. */
#include "code/imports.h"
#include "job/solo.h"
#include "preload/start.h"
#include "preload/symbols.h"
#include "sources/functions/source.h"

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
