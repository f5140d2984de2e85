#include "ledger/sites.h"

#include "base/pages.h"
#include "code/loaded.h"
#include "ledger/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { SITES_PER_THREAD = 2048 };

const char *wp_site_kind_name(int kind)
{
    static const char *const constructs[] = {"omp parallel",    "omp idle",      "omp barrier",
                                             "omp worksharing", "omp reduction", "omp taskwait",
                                             "omp taskgroup",   "omp critical",  "omp lock",
                                             "omp ordered",     "omp atomic"};
    _Static_assert(WP_COUNT_OF(constructs) == WP_CONSTRUCT_END - WP_CALL_COUNT, "one name each");
    return kind < WP_CALL_COUNT ? wp_calls[kind].name : constructs[kind - WP_CALL_COUNT];
}

static wp_offset list_module(const wp_loaded_file *file)
{
    wp_module *module;
    for (wp_offset offset = wp_recorder.first_module;
         (module = wp_segment_at(wp_recorder.segment, offset)); offset = module->next)
        if (module->base == file->base && strcmp(module->path, file->path) == 0)
            return offset;

    size_t path_size = strlen(file->path) + 1;
    wp_offset offset = wp_segment_allocate(wp_recorder.segment, sizeof *module + path_size);
    if (!(module = wp_segment_at(wp_recorder.segment, offset)))
        return 0;
    module->next = wp_recorder.first_module;
    module->base = file->base;
    memcpy(module->build_id, file->build_id, sizeof module->build_id);
    memcpy(module->path, file->path, path_size);
    return wp_recorder.first_module = offset;
}

static void locate(wp_site *site, const void *address)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    wp_loaded_file file;
    if (!address || !wp_loaded_file_at(address, &file))
        return;
    pthread_mutex_lock(&lock);
    site->module = list_module(&file);
    pthread_mutex_unlock(&lock);
    site->address = site->module ? (uintptr_t)address - file.base : 0;
}

wp_site *wp_site_open(wp_thread *thread, const void *address, int kind)
{
    static wp_site scratch;
    if (thread->sites.count >= SITES_PER_THREAD)
        address = NULL;
    wp_site *site = wp_map_get(&thread->sites, wp_site_key(address, kind));
    if (site)
        return site;

    int saved_errno = errno;
    wp_offset offset = wp_segment_allocate(wp_recorder.segment, sizeof *site);
    site = wp_segment_at(wp_recorder.segment, offset);
    if (site && wp_paged_map_put(&thread->sites, wp_site_key(address, kind), site)) {
        site->kind = kind;
        locate(site, address);
        site->next = WP_PEEK(thread->first_site);
        atomic_store(&thread->first_site, offset);
    } else {
        atomic_store(&wp_recorder.ledger->overflowed, true);
        site = &scratch;
    }
    errno = saved_errno;
    return site;
}
