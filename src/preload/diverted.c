#include "preload/diverted.h"

#include "base/secrets.h"

#include <errno.h>
#include <string.h>

wp_diverted_call wp_diverted[WP_CALL_COUNT];

void *wp_undiverted(void *address)
{
    for (int call = 0; address && call < WP_CALL_COUNT; call++)
        if (WP_PEEK(wp_diverted[call].gate) == address)
            return wp_diverted[call].function;
    return address;
}

const wp_loaded_module *wp_find_mpi(const wp_modules *modules)
{
    return wp_first_to_define(modules->first, modules->end, WP_MPI_LANDMARK);
}

bool wp_is_in_charge_of_mpi(const wp_modules *modules)
{
    return modules->own < wp_modules_end_of_start(modules) &&
           !wp_first_to_define(modules->first, modules->own, "wp_recorder");
}

bool wp_is_mpis_own(const wp_loaded_module *module)
{
    static const char *const components[] = {"mca_", "libmca_", "liboshmem"};
    for (size_t i = 0; i < WP_COUNT_OF(components); i++)
        if (strncmp(basename(module->path), components[i], strlen(components[i])) == 0)
            return true;
    return wp_module_symbol(module, WP_MPI_LANDMARK);
}

wp_call_id wp_call_of_symbol(const char *name)
{
    name += *name == 'P';
    wp_call_id call = strncmp(name, "MPI", strlen("MPI")) == 0 ? 0 : WP_CALL_COUNT;
    while (call < WP_CALL_COUNT && strcmp(wp_calls[call].name, name) != 0)
        call++;
    return call;
}

static bool wraps_a_call(const wp_loaded_module *module)
{
    for (int call = 0; call < WP_CALL_COUNT; call++)
        if (wp_module_symbol(module, wp_calls[call].name))
            return true;
    return wp_module_symbol(module, "mpi_init_") || wp_module_symbol(module, "mpi_finalize_");
}

const wp_loaded_module *wp_tool_in_front(const wp_modules *modules)
{
    for (const wp_loaded_module *module = modules->first; module < modules->own; module++)
        if (!wp_module_is_wattpath(module) && !wp_is_mpis_own(module) && wraps_a_call(module))
            return module;
    return NULL;
}

wp_error wp_name_of_module(const wp_loaded_module *module)
{
    return wp_without_secrets(*module->path ? basename(module->path)
                                            : program_invocation_short_name);
}
