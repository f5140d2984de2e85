#include "preload/dummy_mpi.h"

#include "base/compiler.h"
#include "preload/diverted.h"
#include "preload/symbols.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* A dummy has at least one of these. */
static const char *const common_calls[] = {
    "MPI_Init",         "MPI_Init_thread",  "MPI_Initialized", "MPI_Finalize",   "MPI_Comm_rank",
    "MPI_Comm_size",    "MPI_Barrier",      "MPI_Bcast",       "MPI_Allreduce",  "mpi_init_",
    "mpi_init_thread_", "mpi_initialized_", "mpi_finalize_",   "mpi_comm_rank_", "mpi_comm_size_",
    "mpi_barrier_",     "mpi_bcast_",       "mpi_allreduce_"};

bool wp_is_mpi_symbol(const char *name)
{
    return strncmp(name, "MPI", strlen("MPI")) == 0 || strncmp(name, "mpi_", strlen("mpi_")) == 0;
}

static const char *first_defined_call(const wp_loaded_module *module)
{
    for (size_t i = 0; i < WP_COUNT_OF(common_calls); i++)
        if (wp_module_symbol(module, common_calls[i]))
            return common_calls[i];
    return NULL;
}

typedef struct {
    const wp_loaded_module *module;
    bool has_mpi;
} scope_search;

static void look_in_scope(const wp_modules *modules, void *context)
{
    scope_search *search = context;
    wp_local_scope scope = {modules, wp_modules_at(modules, search->module->dynamic)};
    search->has_mpi = scope.caller && wp_local_scope_find(&scope, "PMPI_Init");
    wp_local_scope_release(&scope);
}

/* A tool may go on to the MPI through dlsym, instead of the PMPI names. */
static bool is_tool(const wp_loaded_module *module, const char *call)
{
    if (!wp_module_imports(module, "dlsym") && !wp_module_imports(module, "dlvsym"))
        return false;
    const char *preloaded = getenv("LD_PRELOAD");
    if (*module->path && preloaded && strstr(preloaded, basename(module->path)))
        return true;
    scope_search search = {module};
    wp_modules_examine(look_in_scope, &search);
    return search.has_mpi &&
           (wp_module_has_text(module, call) || wp_module_has_text(module, "MPI_%s"));
}

/* Every MPI defines the PMPI names, and its bindings and its tools use them. */
bool wp_is_dummy_mpi(const wp_loaded_module *module)
{
    const char *call = first_defined_call(module);
    return call && !wp_module_mentions(module, "PMPI_") && !is_tool(module, call);
}

bool wp_is_in_dummy_mpi(const void *address)
{
    wp_loaded_module module;
    return address && wp_module_at((uintptr_t)address, &module) && wp_is_dummy_mpi(&module);
}

typedef struct {
    const char *name;
    const void *global; /* the definition that every later module gets, if there is one */
    void *found;
    bool is_past_ours;
} real_search;

static bool find_real(const wp_loaded_module *module, void *context)
{
    real_search *search = context;
    if (wp_module_holds(module, search->global))
        return true;
    void *own = search->is_past_ours ? wp_undiverted(wp_module_symbol(module, search->name)) : NULL;
    search->is_past_ours |= wp_module_holds(module, common_calls);
    search->found = own && !wp_is_dummy_mpi(module) ? own : NULL;
    return search->found;
}

void *wp_next_mpi_symbol(const char *name)
{
    void *next = wp_next_symbol(name);
    if (!wp_is_in_dummy_mpi(next))
        return next;
    real_search search = {name, wp_next_global_symbol(name)};
    wp_find_module(find_real, &search);
    void *real = search.found ? wp_symbol_in(wp_object_path(search.found), name) : NULL;
    dlerror();
    return real ? real : next;
}
