#include "ledger/sites.h"

#include "base/hash.h"
#include "base/pages.h"
#include "base/scoped.h"

#include <string.h>

/* Up to here a thread lists each place, if that leaves the ledger half empty. */
enum { SITES_PER_THREAD = 1 << 15 };
/* Beyond, it lists one more whenever the time at those that it has left out has grown by 1/256. */
enum { UNLISTED_GROWTH = 256 };

const char *wp_site_kind_name(int kind)
{
    static const char *const constructs[] = {"omp parallel",    "omp idle",      "omp barrier",
                                             "omp worksharing", "omp reduction", "omp taskwait",
                                             "omp taskgroup",   "omp critical",  "omp lock",
                                             "omp ordered",     "omp atomic"};
    _Static_assert(WP_COUNT_OF(constructs) == WP_CONSTRUCT_END - WP_CALL_COUNT, "one name each");
    return kind < WP_CALL_COUNT ? wp_calls[kind].name : constructs[kind - WP_CALL_COUNT];
}

static wp_site *add_site(wp_thread *thread, uint64_t file_key, const wp_site *place)
{
    wp_offset offset = wp_segment_allocate(wp_recorder.segment, sizeof(wp_site));
    wp_site *site = wp_segment_at(wp_recorder.segment, offset);
    if (!site || !wp_paged_map_put(&thread->sites_by_file, file_key, site))
        return NULL;
    site->kind = place->kind;
    site->module = place->module;
    site->address = place->address;
    site->next = WP_PEEK(thread->first_site);
    atomic_store(&thread->first_site, offset);
    return site;
}

/* A library that is loaded again has the sites that it had before. */
static wp_site *site_in_file(wp_thread *thread, const void *address, int kind)
{
    wp_site place = {.kind = kind};
    place.module =
        wp_locate(wp_recorder.segment, &wp_recorder.first_module, address, &place.address);
    uint64_t key = wp_hash_word(wp_hash_word(place.module, place.address), (uint64_t)kind);
    for (wp_site *site; (site = wp_map_get(&thread->sites_by_file, key)); key++)
        if (site->module == place.module && site->address == place.address && site->kind == kind)
            return site;
    return add_site(thread, key, &place);
}

static wp_site *list_site(wp_thread *thread, const void *address, int kind)
{
    static wp_site scratch;
    WP_KEEP_ERRNO;
    wp_site *site = site_in_file(thread, address, kind);
    if (site && wp_paged_map_put(&thread->sites, wp_site_key(address, kind), site))
        return site;
    atomic_store(&wp_recorder.ledger->overflowed, true);
    return &scratch;
}

static bool has_room(const wp_thread *thread)
{
    return thread->sites_by_file.count < SITES_PER_THREAD &&
           WP_PEEK(wp_recorder.segment->used) < wp_recorder.segment->size / 2;
}

/*
 * Without room, places are sampled by their time. So a heavy one is soon listed, and the number of
 * sites grows only with the logarithm of the run's length.
 */
static bool is_sampled(wp_thread *thread, const wp_site *unlisted, int64_t time_ns)
{
    thread->until_next_site_ns -= time_ns;
    if (thread->until_next_site_ns > 0)
        return false;
    thread->until_next_site_ns = WP_MAX(WP_PEEK(unlisted->time_ns) / UNLISTED_GROWTH, WP_NS_PER_MS);
    return WP_PEEK(wp_recorder.segment->used) < wp_recorder.segment->size / 4 * 3;
}

wp_site *wp_site_open(wp_thread *thread, const void *address, int kind, int64_t time_ns)
{
    uint32_t unloads = wp_unloads();
    if (thread->sites_unloads != unloads && thread->sites.count) {
        memset(thread->sites.slots, 0, thread->sites.capacity * sizeof *thread->sites.slots);
        thread->sites.count = 0;
    }
    thread->sites_unloads = unloads;
    if (!address || has_room(thread))
        return list_site(thread, address, kind);
    wp_site *unlisted = wp_site_find(thread, NULL, kind);
    if (!unlisted)
        unlisted = list_site(thread, NULL, kind);
    if (is_sampled(thread, unlisted, time_ns))
        return list_site(thread, address, kind);
    if (!WP_PEEK(wp_recorder.ledger->has_unlisted_sites))
        WP_POKE(wp_recorder.ledger->has_unlisted_sites, true);
    return unlisted;
}
