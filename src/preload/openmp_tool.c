/* What the OpenMP runtime and the program look for in a preloaded library, and when it starts. */
#include "base/compiler.h"

#include "base/scoped.h"
#include "job/solo.h"
#include "preload/start.h"
#include "preload/symbols.h"
#include "sources/openmp/coverage.h"
#include "sources/openmp/tool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct ompt_start_tool_result_t *tool_starter(unsigned version, const char *runtime);

static bool measures(void)
{
    return wp_library_measures() && wp_openmp_is_wanted();
}

/* The standard allows this call at any time, and its type is the same in every MPI. */
static bool has_used_mpi(void)
{
    static const char name[] = "PMPI_Initialized";
    void *call = wp_is_first_definition(name) ? wp_next_symbol(name) : dlsym(RTLD_DEFAULT, name);
    int started = 0;
    return call && ((int (*)(int *))call)(&started) == 0 && started;
}

static struct ompt_start_tool_result_t *start_listed_tool(unsigned version, const char *runtime)
{
    const char *listed = getenv("OMP_TOOL_LIBRARIES");
    /* The runtime itself has tried those that come before this library in the list. */
    char *paths = listed && wp_is_first_definition("MPI_Init") ? strdup(listed) : NULL;
    struct ompt_start_tool_result_t *tool = NULL;
    for (char *rest = paths, *path; !tool && (path = strsep(&rest, ":"));) {
        void *library = *path ? dlopen(path, RTLD_LAZY) : NULL;
        if (!library)
            continue;
        tool_starter *start = (tool_starter *)dlsym(library, "ompt_start_tool");
        if (start && !dlsym(library, "wp_recorder"))
            tool = start(version, runtime);
        if (!tool)
            dlclose(library);
    }
    free(paths);
    return tool;
}

/* A runtime takes one tool only, and the program's own comes first. */
static struct ompt_start_tool_result_t *choose_tool(unsigned version, const char *runtime)
{
    tool_starter *next = (tool_starter *)dlsym(RTLD_NEXT, "ompt_start_tool");
    struct ompt_start_tool_result_t *tool = next ? next(version, runtime) : NULL;
    /* Under ThreadSanitizer, LLVM's runtime loads a tool of its own if it finds no other. */
    if (tool || !measures() || dlsym(RTLD_DEFAULT, "__tsan_init"))
        return tool;
    wp_start_unless_mpi_will(false);
    tool = start_listed_tool(version, runtime);
    return tool ? tool : wp_openmp_tool();
}

WP_EXPORT struct ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    WP_KEEP_ERRNO;
    atomic_fetch_add(&wp_openmp_coverage.tool_requests, 1);
    struct ompt_start_tool_result_t *tool = choose_tool(version, runtime);
    dlerror();
    return tool;
}

/* LLVM's runtime drops a command that comes before it has fully started, and GCC's has none. */
WP_EXPORT int omp_control_tool(int command, int modifier, void *argument)
{
    enum { NO_TOOL = -2, SUCCESS = 0 };
    static _Atomic(int (*)(int, int, void *)) next;
    WP_KEEP_ERRNO;
    if (!next)
        next = (int (*)(int, int, void *))wp_next_symbol("omp_control_tool");
    int result = next ? next(command, modifier, argument) : NO_TOOL;
    if (result != SUCCESS && measures() && wp_openmp_control((uint64_t)command) && result < 0)
        return SUCCESS;
    return result;
}

/* A program's serial start belongs to its job, so that cannot wait for the first OpenMP call. */
static __attribute__((constructor)) void start_with_program(void)
{
    WP_KEEP_ERRNO;
    wp_solo_has_used_mpi = has_used_mpi;
    if ((dlsym(RTLD_DEFAULT, "omp_get_num_threads") || wp_has_static_libgomp()) && measures())
        wp_start_unless_mpi_will(true);
    dlerror();
}
