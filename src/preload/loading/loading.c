#include "preload/loading/loading.h"

#include "base/compiler.h"
#include "base/scoped.h"
#include "code/module_table.h"
#include "ledger/unloads.h"
#include "preload/gomp/exports.h"
#include "preload/jump.h"

#include <dlfcn.h>

#define HOOK "__gmon_start__"

static struct {
    atomic_bool has_begun, has_start;
    wp_modules start; /* those that were loaded with the program, and so stay */
    void (*next_hook)(void);
    unsigned long long loads; /* as the loader counts them, by the latest dlopen */
} seen;

/* Within wp_modules_examine, for its lock. That list does not last, so this makes its own. */
static void prepare_start(const wp_modules *modules, void *unused)
{
    (void)modules, (void)unused;
    if (!wp_modules_list(&seen.start))
        return;
    seen.start.end = wp_modules_end_of_start(&seen.start);
    const wp_loaded_module *next = wp_first_to_define(seen.start.own + 1, seen.start.end, HOOK);
    seen.next_hook = next ? wp_module_symbol(next, HOOK) : NULL;
    wp_clear_weak_references(&seen.start, 0);
    wp_bind_dummy_callers(&seen.start, 0);
    wp_bind_mpi_callers(&seen.start, 0);
    atomic_store(&seen.has_start, true);
}

static void prepare_opened_modules(void)
{
    /* Another thread may not be back from dlclose yet, and not every dlclose is ours. */
    wp_notice_unloads();
    unsigned long long loads = wp_count_loads();
    wp_modules modules;
    if (loads == seen.loads || !wp_modules_list(&modules))
        return;
    size_t count = (size_t)(modules.end - modules.first);
    size_t opened = count - (size_t)(seen.start.end - seen.start.first);
    size_t first = count - WP_MIN((size_t)(loads - seen.loads), opened);
    seen.loads = loads;
    wp_clear_weak_references(&modules, first);
    wp_bind_dummy_callers(&modules, first);
    wp_bind_mpi_callers(&modules, first);
    wp_gomp_bind_new_modules(&modules, first);
    wp_modules_release(&modules);
}

/* The loader holds no lock while the program starts, and another thread may be in dlopen. */
static void prepare(const void *starting_code)
{
    WP_KEEP_ERRNO;
    wp_module_table_refresh();
    if (!atomic_exchange(&seen.has_begun, true))
        wp_modules_examine(prepare_start, NULL);
    if (starting_code && atomic_load(&seen.has_start) && !wp_modules_at(&seen.start, starting_code))
        prepare_opened_modules();
}

static void do_nothing(void)
{
}

/* Gives the hook to jump to, so that a second library of wattpath's sees the same caller. */
static void *library_starts(const void *starting_code)
{
    prepare(starting_code);
    return atomic_load(&seen.has_start) && seen.next_hook ? seen.next_hook : do_nothing;
}

/*
 * The start-up code of a library calls gprof's hook, if the process has one: after all that dlopen
 * loads is relocated, and before the library's constructors. Standing before dlopen instead would
 * change whose search path it uses.
 */
WP_JUMPER(EXPORTED, void, __gmon_start__, (void), (), library_starts(WP_JUMP_CALLER))

/* Unlike dlopen, it does not care who calls it. */
WP_EXPORT int dlclose(void *handle)
{
    int result = ((int (*)(void *))dlsym(RTLD_NEXT, "dlclose"))(handle);
    wp_module_table_refresh();
    wp_notice_unloads();
    return result;
}

/* A program that was built for gprof keeps the hook to itself. */
static __attribute__((constructor(102))) void start_with_program(void)
{
    prepare(NULL);
}
