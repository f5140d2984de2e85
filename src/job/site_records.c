#include "job/site_records.h"

#include "ledger/sites.h"

#include <math.h>
#include <stdlib.h>

enum { SITES_PER_NODE = 256 };

typedef struct {
    wp_sum_key key;
    int64_t waits, time_ns, energy_uj;
} site_sum;

/* A wait's time is known only at its end, so it is charged at the mean power of the waiting. */
static void put_sites(wp_key_meter *keys, wp_segment *segment)
{
    int payer = 0;
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next), payer++)
        WP_EACH_LINKED(const wp_site, site, segment, thread->first_site)
    wp_key_meter_put(keys, (uintptr_t)site, payer, WP_PEEK(site->time_ns));
}

void wp_node_sites_add(wp_map *sites, wp_segment *segment, const wp_rank_energy *energy)
{
    wp_key_meter keys = {.only_waiting = true};
    put_sites(&keys, segment);
    wp_key_meter_finish(&keys, energy);
    WP_EACH_THREAD(thread, segment)
    WP_EACH_LINKED(const wp_site, site, segment, thread->first_site)
    {
        site_sum *sum = wp_sum_at(sites, sizeof *sum, wp_segment_at(segment, site->module),
                                  site->address, site->kind);
        double joules;
        wp_key_meter_joules(&keys, (uintptr_t)site, &joules);
        if (!sum)
            continue;
        sum->waits += WP_PEEK(site->waits);
        sum->time_ns += WP_MAX(WP_PEEK(site->time_ns), 0);
        sum->energy_uj += llround(joules * 1e6);
    }
    wp_key_meter_release(&keys);
}

static int longest_first(const void *a, const void *b)
{
    const wp_site_record *left = a, *right = b;
    return (left->time_ns < right->time_ns) - (left->time_ns > right->time_ns);
}

void wp_write_sites(wp_writer *writer, wp_map *sites)
{
    wp_site_record *sorted = calloc(sites->count + 1, sizeof *sorted);
    size_t count = 0, cursor = 0;
    for (site_sum *sum; sorted && (sum = wp_map_next(sites, &cursor));)
        sorted[count++] = (wp_site_record){wp_site_kind_name(sum->key.kind),
                                           sum->key.path,
                                           sum->key.build_id,
                                           (int64_t)sum->key.address,
                                           sum->waits,
                                           sum->time_ns,
                                           sum->energy_uj};
    if (count)
        qsort(sorted, count, sizeof *sorted, longest_first);
    for (size_t i = 0; i < WP_MIN(count, SITES_PER_NODE); i++)
        wp_write(writer, &(wp_record){WP_RECORD_SITE, .site = sorted[i]});
    free(sorted);
    wp_map_clear(sites, free);
}
