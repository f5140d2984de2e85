#include "preload/gomp/copies.h"

#include "preload/start.h"
#include "sources/openmp/coverage.h"
#include "sources/openmp/tool.h"

#include <string.h>

wp_gomp_runtime wp_gomp_runtimes[WP_GOMP_COPIES];

static wp_gomp_runtime describe(const wp_loaded_module *provider, const wp_loaded_module *libgomp)
{
    wp_gomp_runtime runtime = {
        .thread_number = wp_module_symbol(libgomp, "omp_get_thread_num"),
        .team_size = wp_module_symbol(libgomp, "omp_get_num_threads"),
        .level = wp_module_symbol(libgomp, "omp_get_level"),
        .default_size = wp_module_symbol(libgomp, "omp_get_max_threads"),
        .thread_limit = wp_module_symbol(libgomp, "omp_get_thread_limit"),
        .may_cancel = wp_module_symbol(libgomp, "omp_get_cancellation"),
        .is_cancelled = wp_module_symbol(libgomp, "GOMP_cancellation_point"),
    };
    for (wp_gomp_entry entry = 0; entry < WP_GOMP_ENTRY_COUNT; entry++) {
        void *function = wp_gomp_definition(provider, entry);
        runtime.functions[entry] = function ? function : wp_gomp_definition(libgomp, entry);
    }
    return runtime;
}

/* Of two wattpath libraries in one process, the first measures. */
static bool observes(const wp_modules *modules)
{
    wp_library_enter();
    return wp_first_to_define(modules->first, modules->end, "wp_recorder") == modules->own &&
           wp_openmp_is_wanted() && !wp_openmp_keeps_libgomp();
}

static bool is_loaded(const wp_modules *modules, const wp_gomp_runtime *runtime)
{
    const wp_loaded_module *module = wp_modules_at(modules, (const void *)runtime->level);
    return module && wp_module_symbol(module, "omp_get_level") == (void *)runtime->level;
}

/* Its number among those that are observed, or -1. */
static int find_copy(const wp_modules *modules, const wp_gomp_runtime *runtime)
{
    for (int copy = 0; copy < WP_GOMP_COPIES; copy++)
        if (memcmp(&wp_gomp_runtimes[copy], runtime, sizeof *runtime) == 0)
            return copy;
    /* An entry point that is not known might be a barrier, or start a team. */
    wp_error reason;
    if (wp_find_unknown_entry(modules, &reason))
        return -1;
    for (int copy = 0; copy < WP_GOMP_COPIES; copy++)
        if (!is_loaded(modules, &wp_gomp_runtimes[copy])) {
            wp_gomp_runtimes[copy] = *runtime;
            return copy;
        }
    atomic_store(&wp_openmp_coverage.has_missed_team, true);
    return -1;
}

int wp_gomp_copy_of(const wp_modules *modules, const wp_loaded_module *provider)
{
    /* Another tool may stand before the runtime, with some of its entry points. */
    const wp_loaded_module *libgomp = wp_first_to_define(provider, modules->end, "omp_get_level");
    if (!libgomp || !wp_is_libgomp(libgomp) || !observes(modules))
        return -1;
    wp_gomp_runtime runtime = describe(provider, libgomp);
    return find_copy(modules, &runtime);
}
