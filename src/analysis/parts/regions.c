#include "analysis/parts/regions.h"

#include "analysis/parts/lists.h"

#include <string.h>

bool wp_regions_add(wp_regions *regions, const wp_region_record *record, size_t first_thread,
                    size_t thread_count)
{
    uint64_t key = wp_name_key(record->name);
    wp_region_summary *region = wp_map_get(&regions->by_name, key);
    if (!region && !(region = WP_ADD_KEYED(regions->list, &regions->by_name, key, sizeof *region)))
        return false;
    region->name = record->name;
    if (!WP_ADD_COPY(region->parts,
                     (wp_region_part){record->elapsed_ns, 0, first_thread, thread_count}))
        return false;
    regions->current = region;
    region->visits += (double)record->visits;
    region->unmatched_ends += (double)record->unmatched_ends;
    region->left_open += record->left_open != 0;
    region->lacks_energy |= record->elapsed_ns && !record->has_energy;
#define RAISE(name) region->rungs.name = WP_MAX(region->rungs.name, record->name);
    WP_STORED_RUNGS(RAISE)
    return true;
}

bool wp_regions_add_thread(wp_regions *regions, const wp_thread_record *record, wp_error *error)
{
    wp_region_summary *region = regions->current;
    wp_region_part *part = region ? &region->parts.items[region->parts.count - 1] : NULL;
    if (!part || part->listed == part->thread_count)
        return wp_fail(error, "a 'region-thread' record is out of place");
    if (!WP_ADD_COPY(region->threads, *record))
        return wp_fail(error, "out of memory");
    part->listed++;
    part->most_useful_ns = WP_MAX(part->most_useful_ns, record->useful_ns);
    region->rungs.most_useful_ns = WP_MAX(region->rungs.most_useful_ns, record->useful_ns);
    region->joules += ((double)record->useful_uj + (double)record->waiting_uj) / 1e6;
    return true;
}

/* At its mean power while waiting or, if it hardly ever waited, at its mean power. */
static double waiting_j(const wp_thread_record *whole, int64_t run_elapsed_ns, int64_t time_ns)
{
    int64_t waited_ns = run_elapsed_ns - whole->useful_ns;
    double energy_uj = (double)whole->waiting_uj;
    if (waited_ns < run_elapsed_ns / 1000) {
        waited_ns = run_elapsed_ns;
        energy_uj += (double)whole->useful_uj;
    }
    return waited_ns > 0 ? energy_uj / 1e6 * (double)time_ns / (double)waited_ns : 0;
}

/* No interval is stored for a region. The ladder lifts a bound of 0 to the rung below. */
static wp_rung_bounds certain_bounds(const wp_run_rungs *rungs, const wp_whole_run *run)
{
    wp_rung_bounds bounds = {{0, rungs->elapsed_ns}, {0, rungs->elapsed_ns}};
    if (!run->is_openmp_estimated)
        bounds.outside_openmp_ns[WP_LEAST] = rungs->outside_openmp_ns;
    return bounds;
}

static void build_ladders(wp_region_summary *region, const wp_whole_run *run)
{
    const wp_thread_record *thread = region->threads.items;
    region->bounds.rungs = certain_bounds(&region->rungs, run);
    for (size_t i = 0; i < region->parts.count; i++) {
        const wp_region_part *part = &region->parts.items[i];
        int64_t absent_ns = region->rungs.elapsed_ns - part->elapsed_ns;
        for (size_t k = 0; k < part->listed; k++, thread++) {
            /* A rank that only ended the region, or met it while stopped, never was in it. */
            if (!part->elapsed_ns)
                continue;
            double absent_j =
                waiting_j(&run->threads[part->first_thread + k], run->elapsed_ns, absent_ns);
            wp_thread_rungs own = {thread->useful_ns, part->most_useful_ns,
                                   (double)thread->useful_uj / 1e6,
                                   (double)thread->waiting_uj / 1e6 + absent_j};
            wp_ladder_add_thread(&region->thread_seconds, &region->ladder_joules, &region->rungs,
                                 &own);
            if (run->is_path_estimated)
                wp_bounds_add_thread(&region->bounds, &region->rungs, &own);
        }
    }
}

static int longest_first(const void *a, const void *b)
{
    const wp_region_summary *left = *(wp_region_summary *const *)a;
    const wp_region_summary *right = *(wp_region_summary *const *)b;
    int order = WP_ORDER(right->rungs.elapsed_ns, left->rungs.elapsed_ns);
    return order ? order : strcmp(left->name, right->name);
}

void wp_regions_finish(wp_regions *regions, const wp_whole_run *run)
{
    for (size_t i = 0; i < regions->list.count; i++)
        build_ladders(regions->list.items[i], run);
    WP_SORT(regions->list, longest_first);
}

static void release_region(void *pointer)
{
    wp_region_summary *region = pointer;
    free(region->parts.items);
    free(region->threads.items);
    free(region);
}

void wp_regions_release(wp_regions *regions)
{
    free(regions->list.items);
    wp_map_clear(&regions->by_name, release_region);
}
