#include "sources/openmp/gomp_entries.h"

#include "base/compiler.h"

#include <fnmatch.h>
#include <string.h>

#define CONSTRUCT(name, version, ...) {#name, version},
#define LOCK(name, handler) {#name, "OMP_3.0"}, {#name, "OMP_1.0"},

static const struct {
    const char *name, *version;
} entries[WP_GOMP_ENTRY_COUNT] = {WP_GOMP_CONSTRUCTS(CONSTRUCT) WP_GOMP_LOCKS(LOCK)};

/* The rest of what GCC 15 has after "GOMP_". No thread waits in these for another's work. */
static const char *const harmless[] = {
    "loop_?(ull_)@(static|?(nonmonotonic_)@(dynamic|guided))_@(start|next)",
    "loop_?(ull_)?(?(maybe_)nonmonotonic_)runtime_@(start|next)",
    "@(loop|loop_ull|sections|sections2|single|scope)_start",
    "@(sections_next|loop_end_nowait|sections_end_nowait|ordered_end|cancellation_point)",
    "@(taskyield|taskgroup_reduction_?(un)register|task_reduction_remap)",
    "@(target?(_data|_data_ext|_end_data|_update|_map_indirect_ptr)|teams?(4|_reg)|interop)",
    "@(offload_?(un)register?(_ver)|?(add_|is_)alloc|free|error|warning|PLUGIN_*)",
};

const char *wp_gomp_name(wp_gomp_entry entry)
{
    return entries[entry].name;
}

void *wp_gomp_definition(const wp_loaded_module *module, wp_gomp_entry entry)
{
    return wp_module_versioned_symbol(module, entries[entry].name, entries[entry].version);
}

bool wp_is_openmp_symbol(const char *name)
{
    return strncmp(name, "GOMP_", strlen("GOMP_")) == 0 ||
           strncmp(name, "omp_", strlen("omp_")) == 0;
}

wp_gomp_entry wp_gomp_construct_named(const char *name)
{
    for (wp_gomp_entry entry = 0; entry < WP_GOMP_FIRST_LOCK && wp_is_openmp_symbol(name); entry++)
        if (strcmp(name, entries[entry].name) == 0)
            return entry;
    return WP_GOMP_ENTRY_COUNT;
}

bool wp_gomp_is_unknown(const char *name)
{
    static const char prefix[] = "GOMP_";
    if (strncmp(name, prefix, strlen(prefix)) != 0 ||
        wp_gomp_construct_named(name) != WP_GOMP_ENTRY_COUNT)
        return false;
    for (size_t i = 0; i < WP_COUNT_OF(harmless); i++)
        if (fnmatch(harmless[i], name + strlen(prefix), FNM_EXTMATCH) == 0)
            return false;
    return true;
}

bool wp_is_libgomp(const wp_loaded_module *module)
{
    return wp_module_symbol(module, "GOMP_parallel_start") &&
           wp_module_symbol(module, "omp_get_level") &&
           !wp_module_symbol(module, "__kmpc_fork_call");
}
