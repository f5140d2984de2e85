#include "code/addresses.h"

#include "base/hash.h"
#include "code/loaded.h"

#include <stdlib.h>
#include <string.h>

/* Without a lock: if another thread has added a module meanwhile, the search begins again. */
static wp_offset list_module(wp_segment *segment, _Atomic wp_offset *first,
                             const wp_loaded_file *file, uint64_t key)
{
    uint64_t stamp = wp_file_stamp(file->path, file->build_id);
    wp_offset head = atomic_load(first), added = 0;
    do {
        wp_module *module;
        for (wp_offset at = head; (module = wp_segment_at(segment, at)); at = module->next)
            if (module->stamp == stamp && strcmp(module->path, file->path) == 0)
                return at;
        size_t path_size = strlen(file->path) + 1;
        if (!added && !(added = wp_segment_allocate(segment, sizeof *module + path_size)))
            return 0;
        module = wp_segment_at(segment, added);
        module->next = head;
        module->stamp = stamp;
        module->key = *file->build_id ? key : 0;
        memcpy(module->build_id, file->build_id, sizeof module->build_id);
        memcpy(module->path, file->path, path_size);
    } while (!atomic_compare_exchange_strong(first, &head, added));
    return added;
}

static __attribute__((noinline)) wp_offset list_file(wp_segment *segment, _Atomic wp_offset *first,
                                                     const void *code, uint64_t key)
{
    wp_loaded_file file;
    return wp_loaded_file_at(code, &file) ? list_module(segment, first, &file, key) : 0;
}

wp_offset wp_locate(wp_segment *segment, _Atomic wp_offset *first, const void *code,
                    uint64_t *address)
{
    wp_loaded_module loaded;
    if (!code || !wp_module_at((uintptr_t)code, &loaded))
        return 0;
    /* To find its file takes system calls, which are slow on a cluster's file system. */
    uint64_t key = wp_module_key(&loaded);
    wp_offset at = atomic_load(first);
    for (const wp_module *module; (module = wp_segment_at(segment, at)) && module->key != key;)
        at = module->next;
    if (at || (at = list_file(segment, first, code, key)))
        *address = (uintptr_t)code - loaded.base;
    return at;
}

uint64_t wp_module_key(const wp_loaded_module *module)
{
    char id[WP_BUILD_ID_SIZE];
    wp_module_build_id(module, id);
    uint64_t key = wp_hash_bytes(WP_HASH_SEED, module->path, strlen(module->path) + 1);
    return wp_hash_bytes(key, id, strlen(id));
}

uint64_t wp_code_key(const void *code)
{
    wp_loaded_module module;
    return code && wp_module_at((uintptr_t)code, &module)
               ? wp_hash_word(wp_module_key(&module), (uintptr_t)code - module.base)
               : wp_hash_word(WP_HASH_SEED, (uintptr_t)code);
}

void *wp_sum_at(wp_map *sums, size_t size, const wp_module *module, uint64_t address, int kind)
{
    wp_sum_key key = {module ? module->path : "", module ? module->build_id : "", address, kind};
    uint64_t hash = wp_hash_word(wp_hash_bytes(WP_HASH_SEED, key.path, strlen(key.path)), address);
    wp_sum_key *sum;
    for (; (sum = wp_map_get(sums, hash)); hash++)
        if (sum->address == address && sum->kind == kind && strcmp(sum->path, key.path) == 0 &&
            strcmp(sum->build_id, key.build_id) == 0)
            return sum;
    if ((sum = wp_map_add_new(sums, hash, size)))
        *sum = key;
    return sum;
}
