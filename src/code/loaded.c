#include "code/loaded.h"

#include "base/hash.h"
#include "base/text.h"
#include "code/mappings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    uintptr_t address;
    char *path;
} path_search;

static bool take_path(const wp_mapping *mapping, void *context)
{
    const path_search *wanted = context;
    if (wanted->address < mapping->start || wanted->address >= mapping->end)
        return false;
    wp_copy_text(wanted->path, PATH_MAX, mapping->path);
    return true;
}

/* A relative name is from a working directory that the program may have left since. */
static bool find_path(const wp_loaded_module *module, char path[PATH_MAX])
{
    if (*module->path && *module->path != '/')
        return wp_find_mapping(take_path, &(path_search){(uintptr_t)module->dynamic, path});
    return realpath(*module->path ? module->path : "/proc/self/exe", path);
}

bool wp_loaded_file_at(const void *address, wp_loaded_file *file)
{
    wp_loaded_module module;
    if (!wp_module_at((uintptr_t)address, &module))
        return false;
    file->address = (uintptr_t)address - module.base;
    wp_module_build_id(&module, file->build_id);
    if (!find_path(&module, file->path))
        wp_copy_text(file->path, sizeof file->path, module.path);
    return true;
}

uint64_t wp_file_stamp(const char *path, const char *build_id)
{
    struct stat status;
    if (*build_id || stat(path, &status) != 0)
        return wp_hash_bytes(WP_HASH_SEED, build_id, strlen(build_id));
    return wp_hash_bytes((uint64_t)status.st_size, &status.st_mtim, sizeof status.st_mtim);
}
