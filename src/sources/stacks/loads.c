#include "sources/stacks/loads.h"

#include "base/pages.h"
#include "code/addresses.h"
#include "code/loaded.h"
#include "code/modules.h"

#include <string.h>

/* The loader's lock guards this. */
static struct {
    const wp_session *session;
    unsigned long long changes;
    uint64_t keys[WP_LOADS];
    bool is_present[WP_LOADS];
} known;

typedef struct {
    wp_segment *segment;
    wp_session *session;
} update;

/* The collector resolves an absolute path, since that is slow on a cluster's file system. */
static wp_offset add_file(wp_segment *segment, const wp_loaded_module *module, uint64_t key)
{
    static wp_loaded_file found;
    const char *path = module->path;
    if (*path != '/' && strncmp(path, WP_VDSO_PREFIX, strlen(WP_VDSO_PREFIX)) != 0 &&
        wp_loaded_file_at(module->dynamic, &found))
        path = found.path;
    wp_offset offset = wp_segment_allocate(segment, sizeof(wp_sampled_file) + strlen(path) + 1);
    wp_sampled_file *file = wp_segment_at(segment, offset);
    if (file) {
        wp_module_build_id(module, file->build_id);
        file->key = wp_hash_bytes(key, path, strlen(path));
        memcpy(file->path, path, strlen(path) + 1);
    }
    return offset;
}

/* A new one, or else the one that went first. WP_LOADS if all are in use. */
static uint32_t find_room(const wp_session *session)
{
    uint32_t best = WP_PEEK(session->load_count);
    int64_t earliest_ns = INT64_MAX;
    for (uint32_t i = 0; WP_PEEK(session->load_count) == WP_LOADS && i < WP_LOADS; i++)
        if (WP_PEEK(session->loads[i].unloaded_ns) < earliest_ns)
            earliest_ns = WP_PEEK(session->loads[best = i].unloaded_ns);
    return best;
}

static void set_extent(wp_load *load, const wp_loaded_module *module)
{
    load->base = module->base;
    load->start = UINT64_MAX;
    load->end = 0;
    for (const ElfW(Phdr) *part = module->headers; part < module->headers + module->header_count;
         part++)
        if (part->p_type == PT_LOAD) {
            load->start = WP_MIN(load->start, module->base + (part->p_vaddr & -part->p_align));
            load->end = WP_MAX(load->end, module->base + part->p_vaddr + part->p_memsz);
        }
}

static void note_module(const update *work, const wp_loaded_module *module, int64_t now_ns)
{
    wp_session *session = work->session;
    uint64_t key = wp_module_key(module);
    wp_offset file = 0;
    for (uint32_t i = 0; i < WP_PEEK(session->load_count); i++) {
        const wp_load *load = &session->loads[i];
        if (known.keys[i] != key)
            continue;
        file = load->file;
        if (load->base == module->base && WP_PEEK(load->unloaded_ns) == INT64_MAX) {
            known.is_present[i] = true;
            return;
        }
    }
    uint32_t index = find_room(session);
    if (index == WP_LOADS || !(file || (file = add_file(work->segment, module, key))))
        return;
    wp_load *load = &session->loads[index];
    atomic_store(&load->loaded_ns, now_ns);
    load->file = file;
    set_extent(load, module);
    atomic_store(&load->unloaded_ns, INT64_MAX);
    atomic_store(&session->load_count, WP_MAX(WP_PEEK(session->load_count), index + 1));
    known.keys[index] = key;
    known.is_present[index] = true;
}

static void compare(const wp_modules *modules, void *context)
{
    const update *work = context;
    wp_session *session = work->session;
    if (known.session == session && known.changes == modules->changes)
        return;
    known.session = session;
    known.changes = modules->changes;
    memset(known.is_present, false, sizeof known.is_present);
    int64_t now_ns = wp_monotonic_ns();
    for (const wp_loaded_module *module = modules->first; module < modules->end; module++)
        note_module(work, module, now_ns);
    for (uint32_t i = 0; i < WP_PEEK(session->load_count); i++)
        if (!known.is_present[i] && WP_PEEK(session->loads[i].unloaded_ns) == INT64_MAX)
            atomic_store(&session->loads[i].unloaded_ns, now_ns);
    session->load_changes++;
}

void wp_loads_update(wp_segment *segment, wp_session *session)
{
    wp_modules_examine(compare, &(update){segment, session});
}
