#include "library/loading.h"

#include "base/compiler.h"

#include <errno.h>

#pragma weak wp_gomp_bind_new_modules

static struct {
    unsigned long long loads; /* as the loader counts them */
    void (*next_hook)(void);
} seen;

static int count_loads(struct dl_phdr_info *program, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = program->dlpi_adds;
    return 1;
}

/* dlsym would call malloc, perhaps before the program's own allocator has started. */
static void find_next_hook(const wp_modules *modules)
{
    for (const wp_loaded_module *module = wp_modules_at(modules, &seen) + 1;
         module < modules->end && !seen.next_hook; module++)
        seen.next_hook = (void (*)(void))wp_module_symbol(module, "__gmon_start__");
}

static void prepare_new_modules(void)
{
    int saved_errno = errno;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    wp_modules modules;
    if (loads != seen.loads && wp_modules_list(&modules)) {
        size_t count = (size_t)(modules.end - modules.first);
        size_t first = count - WP_MIN((size_t)(loads - seen.loads), count);
        seen.loads = loads;
        if (!first)
            find_next_hook(&modules);
        wp_clear_weak_references(&modules, first);
        wp_bind_dummy_callers(&modules, first);
        if (first && wp_gomp_bind_new_modules)
            wp_gomp_bind_new_modules(&modules, first);
        wp_modules_release(&modules);
    }
    errno = saved_errno;
}

/*
 * The start-up code of a library calls gprof's hook, if the process has one: after all that dlopen
 * loads is relocated, and before the library's constructors. Standing before dlopen instead would
 * change whose search path it uses.
 */
WP_EXPORT void wp_library_starts(void) __asm__("__gmon_start__");
void wp_library_starts(void)
{
    prepare_new_modules();
    if (seen.next_hook)
        seen.next_hook();
}

/* A program that was built for gprof keeps the hook to itself. */
static __attribute__((constructor(102))) void start_with_program(void)
{
    prepare_new_modules();
}
