#include "job/site_records.h"

#include "ledger/sites.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SITES_PER_NODE = 256 };

static wp_site_record *find_or_add(wp_node_sites *sites, const wp_site *site,
                                   const wp_module *module)
{
    wp_site_record wanted = {wp_site_kind_name(site->kind), module ? module->path : "",
                             module ? module->build_id : "", (int64_t)site->address};
    uint64_t key = wp_hash_bytes(WP_HASH_SEED, wanted.module, strlen(wanted.module));
    key = wp_hash_word(wp_hash_word(key, site->address), (uint64_t)site->kind);
    wp_site_record *record;
    for (; (record = wp_map_get(&sites->by_place, key)); key++)
        if (record->kind == wanted.kind && record->address == wanted.address &&
            strcmp(record->module, wanted.module) == 0)
            return record;
    record = malloc(sizeof *record);
    if (!record || !wp_map_put(&sites->by_place, key, record)) {
        free(record);
        return NULL;
    }
    *record = wanted;
    return record;
}

/* A wait's time is known only at its end, so it is charged at the mean power of the waiting. */
static void put_sites(wp_key_meter *keys, wp_segment *segment)
{
    int payer = 0;
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next), payer++)
        for (const wp_site *site = wp_follow(segment, &thread->first_site); site;
             site = wp_segment_at(segment, site->next))
            wp_key_meter_put(keys, (uintptr_t)site, payer, WP_PEEK(site->time_ns));
}

void wp_node_sites_add(wp_node_sites *sites, wp_segment *segment, const wp_rank_energy *energy)
{
    wp_key_meter keys = {.only_waiting = true};
    put_sites(&keys, segment);
    wp_key_meter_finish(&keys, energy);
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next))
        for (const wp_site *site = wp_follow(segment, &thread->first_site); site;
             site = wp_segment_at(segment, site->next)) {
            wp_site_record *record = find_or_add(sites, site, wp_segment_at(segment, site->module));
            double joules;
            wp_key_meter_joules(&keys, (uintptr_t)site, &joules);
            if (!record)
                continue;
            record->waits += WP_PEEK(site->waits);
            record->time_ns += WP_MAX(WP_PEEK(site->time_ns), 0);
            record->energy_uj += llround(joules * 1e6);
        }
    wp_key_meter_release(&keys);
}

static int longest_first(const void *a, const void *b)
{
    const wp_site_record *left = a, *right = b;
    return (left->time_ns < right->time_ns) - (left->time_ns > right->time_ns);
}

void wp_write_sites(wp_writer *writer, wp_node_sites *sites)
{
    wp_site_record *sorted = calloc(sites->by_place.count + 1, sizeof *sorted);
    size_t count = 0, cursor = 0;
    for (wp_site_record *record; sorted && (record = wp_map_next(&sites->by_place, &cursor));)
        sorted[count++] = *record;
    if (count)
        qsort(sorted, count, sizeof *sorted, longest_first);
    for (size_t i = 0; i < WP_MIN(count, SITES_PER_NODE); i++)
        wp_write(writer, &(wp_record){WP_RECORD_SITE, .site = sorted[i]});
    free(sorted);
    wp_map_clear(&sites->by_place, free);
}
