#include "adapters/openmp/stand_in.h"

#include "base/launcher.h"
#include "base/settings.h"
#include "base/text.h"
#include "runtime/job.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ADDED_LIMIT = 8 };

bool wp_stands_in;

/* The runtime, if the name of GCC's leads to LLVM's. */
static void *find_stand_in(void)
{
    void *runtime = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (runtime && !dlsym(runtime, "__kmpc_fork_call")) {
        dlclose(runtime);
        runtime = NULL;
    }
    dlerror();
    return runtime;
}

/* LLVM spreads the threads over cores where GCC packs them onto consecutive places. */
static bool binds_by_default_policy(void)
{
    const char *policy = getenv("OMP_PROC_BIND");
    bool on;
    return policy ? wp_parse_flag(policy, &on) && on : getenv("OMP_PLACES") != NULL;
}

static char **add_gcc_defaults(char **entry)
{
    *entry++ = "KMP_WARNINGS=false";
    if (!getenv("OMP_SCHEDULE"))
        *entry++ = "OMP_SCHEDULE=dynamic,1";
    /* An idle thread of GCC's spins for a few milliseconds, and one of LLVM's for 200. */
    if (!getenv("OMP_WAIT_POLICY"))
        *entry++ = "KMP_BLOCKTIME=5";
    if (getenv("GOMP_CPU_AFFINITY") && !getenv("OMP_PLACES"))
        return entry;
    if (binds_by_default_policy())
        *entry++ = "OMP_PROC_BIND=close";
    const char *policy = getenv("OMP_PROC_BIND");
    bool on;
    if (policy && (!wp_parse_flag(policy, &on) || on) && !getenv("OMP_PLACES"))
        *entry++ = "OMP_PLACES=threads";
    return entry;
}

static bool is_replaced(const char *variable, char *const *added, char *const *added_end)
{
    for (; added < added_end; added++)
        if (strncmp(variable, *added, strcspn(*added, "=") + 1) == 0)
            return true;
    return strncmp(variable, "KMP_", strlen("KMP_")) == 0;
}

void wp_notice_stand_in(void)
{
    wp_stands_in = find_stand_in();
}

void wp_start_stand_in(void)
{
    void *runtime = find_stand_in();
    int (*start)(void) = runtime ? (int (*)(void))dlsym(runtime, "omp_get_max_threads") : NULL;
    size_t count = 0;
    while (start && environ && environ[count])
        count++;
    char **adjusted = start ? calloc(count + ADDED_LIMIT + 1, sizeof *adjusted) : NULL;
    if (!adjusted)
        return;
    char **added_end = add_gcc_defaults(adjusted), **end = added_end, **own = environ;
    for (size_t i = 0; i < count; i++)
        if (!is_replaced(own[i], adjusted, added_end))
            *end++ = own[i];
    /* The program and its children never see these. */
    environ = adjusted;
    start();
    environ = own;
    free(adjusted);
}

void wp_announce_stand_in(void)
{
    if (!wp_stands_in)
        return;
    wp_job_note("LLVM's OpenMP runtime (libomp) ran in place of GCC's (libgomp).");
    static wp_settings settings;
    wp_settings_load(&settings, NULL, NULL);
    if (!settings.quiet && wp_launch_speaks())
        wp_warn("LLVM's libomp stands in for libgomp, so that OpenMP can be observed; "
                "--keep-libgomp prevents that");
}
