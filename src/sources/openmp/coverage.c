#include "sources/openmp/coverage.h"

#include "base/clock.h"
#include "code/mappings.h"
#include "ledger/slots.h"
#include "os/process.h"
#include "sources/openmp/gomp_entries.h"
#include "sources/openmp/tool.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

wp_coverage wp_openmp_coverage;

static const char *name_of(const wp_loaded_module *module)
{
    return *module->path ? basename(module->path) : program_invocation_short_name;
}

/* Python's wheels put a hash into the names of their copies. GCC's plugins are for offloading. */
static bool is_named_as_runtime(const char *path)
{
    static const char pattern[] = "lib@(@(gomp|omp|nvomp|craymp)@(.so*|-!(plugin-*))|iomp5*)";
    return fnmatch(pattern, basename(path), FNM_EXTMATCH) == 0;
}

typedef struct {
    const char *unknown; /* an entry point that is not LLVM's runtime's */
    const char *direct;  /* a known one, which the module reaches without wattpath */
} imports;

static void inspect_import(const wp_modules *modules, const char *name, void **slot, imports *found)
{
    if (strncmp(name, "GOMP_", strlen("GOMP_")) != 0)
        return;
    for (const wp_loaded_module *runtime = modules->first; runtime < modules->end; runtime++) {
        const void *definition = wp_module_symbol(runtime, name);
        if (!definition || wp_module_symbol(runtime, "__kmpc_fork_call"))
            continue;
        if (wp_gomp_is_unknown(name))
            found->unknown = name;
        else if (*slot == definition && wp_gomp_construct_named(name) != WP_GOMP_ENTRY_COUNT &&
                 wp_is_libgomp(runtime))
            found->direct = name;
    }
}

static imports inspect(const wp_modules *modules, const wp_loaded_module *module)
{
    imports found = {0};
    if (!is_named_as_runtime(module->path))
        for (wp_import import = {0}; wp_module_next_import(module, &import);)
            inspect_import(modules, import.name, import.slot, &found);
    return found;
}

bool wp_find_unknown_entry(const wp_modules *modules, wp_error *reason)
{
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++) {
        const char *name = inspect(modules, module).unknown;
        if (name)
            return !wp_fail(reason,
                            "%.100s calls %.80s, an entry point of libgomp that wattpath does not "
                            "know.",
                            name_of(module), name);
    }
    return false;
}

static bool find_direct_call(const wp_modules *modules, wp_error *reason)
{
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
        if (inspect(modules, module).direct)
            return !wp_fail(reason,
                            "%.100s calls libgomp without passing wattpath, as a library does that "
                            "is opened with RTLD_DEEPBIND or before wattpath's own.",
                            name_of(module));
    return false;
}

/* Stripped of its symbols, it still has the names of its variables. Few others bind new threads. */
static bool holds_static_libgomp(const wp_loaded_module *module)
{
    return !is_named_as_runtime(module->path) &&
           wp_module_imports(module, "pthread_attr_setaffinity_np") &&
           wp_module_has_text(module, "GOMP_SPINCOUNT") && !wp_module_is_wattpath(module) &&
           !(wp_is_libgomp(module) && *module->path);
}

static bool look_for_static(const wp_loaded_module *module, void *reason)
{
    return holds_static_libgomp(module) &&
           !wp_fail(reason,
                    "libgomp is linked statically into %.100s. Link it as a shared library.",
                    name_of(module));
}

bool wp_has_static_libgomp(void)
{
    wp_error reason;
    return wp_find_module(look_for_static, &reason);
}

typedef struct {
    bool has_live_threads, has_other_threads, is_missed; /* the others may have ended */
    wp_error *reason;
} verdict;

static bool misses_libgomp(const wp_modules *modules, const verdict *result)
{
    bool is_loaded = false;
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
        is_loaded |= wp_is_libgomp(module);
    /* Workers that wattpath knows may also serve a module that it cannot see. */
    if (!is_loaded ||
        !(result->has_other_threads || atomic_load(&wp_openmp_coverage.has_gomp_team)))
        return false;
    if (!wp_openmp_is_wanted())
        return true;
    if (wp_openmp_keeps_libgomp())
        return !wp_fail(result->reason, "--keep-libgomp left GCC's OpenMP runtime alone.");
    if (wp_find_unknown_entry(modules, result->reason))
        return true;
    if (atomic_load(&wp_openmp_coverage.has_missed_team))
        return !wp_fail(result->reason, "There was no room to follow all teams of libgomp.");
    return find_direct_call(modules, result->reason);
}

/* Whether wattpath hears of the runtime's start, when it asks for a tool. */
static bool asks_for_tool(const wp_modules *modules, const wp_loaded_module *runtime)
{
    const char *tools = getenv("OMP_TOOL");
    bool asks_wattpath = false;
    for (wp_import hook = {0}; wp_module_next_import(runtime, &hook);)
        if (strcmp(hook.name, "ompt_start_tool") == 0)
            asks_wattpath = wp_module_holds(modules->own, *hook.slot) ||
                            (wp_module_holds(runtime, *hook.slot) &&
                             *hook.slot != wp_module_symbol(runtime, hook.name));
    return asks_wattpath && (!tools || !*tools || strcasecmp(tools, "enabled") == 0);
}

static bool misses_other_runtime(const wp_modules *modules, wp_error *reason)
{
    bool has_ompt = atomic_load(&wp_openmp_coverage.has_ompt);
    bool is_any_observed = has_ompt || atomic_load(&wp_openmp_coverage.has_gomp_team);
    int count = 0, requests = atomic_load(&wp_openmp_coverage.tool_requests);
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++) {
        bool is_runtime = is_named_as_runtime(module->path) ||
                          (!is_any_observed && wp_module_symbol(module, "omp_get_num_threads"));
        if (!is_runtime || wp_is_libgomp(module))
            continue;
        bool may_have_started = !asks_for_tool(modules, module) || requests-- > 0;
        if (!may_have_started || ++count <= has_ompt)
            continue;
        if (wp_openmp_is_wanted())
            wp_fail(reason, "The OpenMP runtime in %.100s %s.", name_of(module),
                    has_ompt ? "is not the only one" : "has no OMPT, or reports to another tool");
        return true;
    }
    return false;
}

typedef struct {
    const wp_modules *modules;
    wp_error *reason;
} namespace_search;

static bool is_in_other_namespace(const wp_mapping *mapping, void *context)
{
    const namespace_search *search = context;
    return mapping->is_code && is_named_as_runtime(mapping->path) &&
           !wp_modules_at(search->modules, (const void *)mapping->start) &&
           !wp_fail(search->reason, "%.100s was opened with dlmopen, out of wattpath's reach.",
                    basename(mapping->path));
}

static void judge(const wp_modules *modules, void *context)
{
    verdict *result = context;
    result->is_missed =
        misses_libgomp(modules, result) ||
        (result->has_other_threads &&
         (wp_find_module(look_for_static, result->reason) ||
          (result->has_live_threads && misses_other_runtime(modules, result->reason)) ||
          wp_find_mapping(is_in_other_namespace, &(namespace_search){modules, result->reason})));
}

/* wattpath's own short-lived threads take less. */
static bool has_ended_threads(void)
{
    enum { FEW_MS = 20, SHARE = 100 };
    return wp_ended_threads_cpu_ns() > WP_MAX(FEW_MS * WP_NS_PER_MS, wp_process_cpu_ns(0) / SHARE);
}

/* A runtime keeps its threads, unless it is paused or the thread that led them ends. */
bool wp_openmp_is_missed(wp_error *reason)
{
    bool is_any_observed =
        atomic_load(&wp_openmp_coverage.has_ompt) || atomic_load(&wp_openmp_coverage.has_gomp_team);
    int64_t known = is_any_observed ? wp_slots_occupied : WP_MIN(wp_slots_occupied, 1);
    bool has_live_threads = wp_recorder_program_threads() > known;
    verdict result = {has_live_threads, has_live_threads || has_ended_threads(), false, reason};
    wp_modules_examine(judge, &result);
    return result.is_missed;
}
