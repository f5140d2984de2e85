#include "ledger/sites.h"

#include "base/pages.h"
#include "base/scoped.h"
#include "ledger/recorder.h"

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

wp_site *wp_site_open(wp_thread *thread, const void *address, int kind)
{
    static wp_site scratch;
    if (thread->sites.count >= SITES_PER_THREAD)
        address = NULL;
    wp_site *site = wp_map_get(&thread->sites, wp_site_key(address, kind));
    if (site)
        return site;

    WP_KEEP_ERRNO;
    wp_offset offset = wp_segment_allocate(wp_recorder.segment, sizeof *site);
    site = wp_segment_at(wp_recorder.segment, offset);
    if (site && wp_paged_map_put(&thread->sites, wp_site_key(address, kind), site)) {
        site->kind = kind;
        site->module =
            wp_locate(wp_recorder.segment, &wp_recorder.first_module, address, &site->address);
        site->next = WP_PEEK(thread->first_site);
        atomic_store(&thread->first_site, offset);
    } else {
        atomic_store(&wp_recorder.ledger->overflowed, true);
        site = &scratch;
    }
    return site;
}
