#include "adapters/openmp/stand_in.h"

#include "base/launcher.h"
#include "base/settings.h"
#include "base/text.h"
#include "runtime/job.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LIBGOMP "libgomp.so.1"

enum { ADDED_LIMIT = 8, LLVM_STACK_LIMIT = 64 << 20 };

bool wp_stands_in;

static int needs_libgomp(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Dyn) *entries = NULL;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    ElfW(Addr) names = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names =
                entry->d_un.d_ptr + (entry->d_un.d_ptr < object->dlpi_addr ? object->dlpi_addr : 0);
    for (const ElfW(Dyn) *entry = entries; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp((const char *)names + entry->d_un.d_val, LIBGOMP) == 0)
            return 1;
    return 0;
}

/* The runtime, if the name of GCC's leads to LLVM's. */
static void *find_stand_in(void)
{
    /* The auditor would answer this dlopen with LLVM's in a program that was built for that too. */
    void *runtime =
        dl_iterate_phdr(needs_libgomp, NULL) ? dlopen(LIBGOMP, RTLD_LAZY | RTLD_NOLOAD) : NULL;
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

/* GCC gives a worker the stack that `ulimit -s` allows, however large. */
static char **add_stack_size(char **entry)
{
    static char variable[48];
    size_t bytes = 0;
    pthread_attr_t defaults;
    if (getenv("OMP_STACKSIZE") || getenv("GOMP_STACKSIZE") ||
        pthread_getattr_default_np(&defaults))
        return entry;
    pthread_attr_getstacksize(&defaults, &bytes);
    pthread_attr_destroy(&defaults);
    snprintf(variable, sizeof variable, "OMP_STACKSIZE=%zuK", bytes >> 10);
    if (bytes > LLVM_STACK_LIMIT)
        *entry++ = variable;
    return entry;
}

static char **add_gcc_defaults(char **entry)
{
    entry = add_stack_size(entry);
    *entry++ = "KMP_WARNINGS=false";
    /* LLVM's would reset rounding, denormals and exception flags around each region. */
    *entry++ = "KMP_INHERIT_FP_CONTROL=false";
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

/* The runtime keeps a file to detect a second copy of itself, and a kill would leave it behind. */
static void remove_registration(void)
{
    char name[64];
    snprintf(name, sizeof name, "/__KMP_REGISTERED_LIB_%d_%d", (int)getpid(), (int)getuid());
    shm_unlink(name);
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
    remove_registration();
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
