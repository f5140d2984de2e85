#include "job/ledger_records.h"

#include "format/results/meter_records.h"
#include "job/notes.h"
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
        WP_EACH_LINKED (const wp_site, site, segment, thread->first_site)
            wp_key_meter_put(keys, (uintptr_t)site, payer, WP_PEEK(site->time_ns));
}

static void add_sites(wp_map *sites, wp_segment *segment, const wp_rank_energy *energy)
{
    wp_key_meter keys = {.only_waiting = true};
    put_sites(&keys, segment);
    wp_key_meter_finish(&keys, energy);
    WP_EACH_THREAD (thread, segment)
        WP_EACH_LINKED (const wp_site, site, segment, thread->first_site) {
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

static void write_sites(wp_writer *writer, wp_map *sites)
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

static void write_rank(wp_writer *writer, const wp_ledger *ledger, const wp_chains *chains,
                       int64_t latest_ns)
{
    wp_rank_record rank = {
        .rank = ledger->rank,
        .finished = atomic_load(&ledger->finished),
        .elapsed_ns = latest_ns,
        .rank_chain_ns = chains->within_rank_ns,
        .critical_path_ns = chains->across_ranks.useful_ns,
        .outside_openmp_ns = chains->across_ranks.outside_openmp_ns,
        .missed_chains = atomic_load(&ledger->missed_chains),
        .openmp_unobserved = atomic_load(&ledger->openmp_unobserved),
    };
    wp_write(writer, &(wp_record){WP_RECORD_RANK, .rank = rank});
    if (atomic_load(&ledger->estimates))
        wp_write(writer, &(wp_record){WP_RECORD_ESTIMATE,
                                      .estimate = {WP_MIN(WP_PEEK(ledger->followed_ns), latest_ns),
                                                   WP_PEEK(ledger->uncertainty_ns)}});
    if (rank.openmp_unobserved && *ledger->unobserved_reason)
        wp_write_rank_note(writer, ledger->unobserved_reason);
}

/* Returns how many there are. */
static size_t write_threads(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                            const wp_rank_energy *energy, int64_t latest_ns)
{
    size_t count = 0;
    for (const wp_thread *thread = wp_follow(segment, &wp_ledger_in(segment)->first_thread); thread;
         thread = wp_follow(segment, &thread->next), count++) {
        int64_t useful_ns = wp_stopwatch_read(&thread->useful, latest_ns);
        size_t metered = count < energy->count ? energy->threads[count] : SIZE_MAX;
        wp_write_thread(writer, useful_ns, energy->meter, metered);
        wp_overhead_add_thread(&totals->overhead, segment, thread);
    }
    return count;
}

size_t wp_write_ledger(wp_writer *writer, wp_segment *segment, wp_node_totals *totals,
                       const wp_rank_energy *energy)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    int64_t latest_ns = wp_ledger_latest_ns(ledger);
    wp_chains chains = wp_ledger_chains(segment, latest_ns, true);
    wp_chain_merge(&totals->longest, &chains.across_ranks);
    write_rank(writer, ledger, &chains, latest_ns);
    wp_notes_write(writer, segment);
    add_sites(&totals->sites, segment, energy);
    totals->overflowed |= atomic_load(&ledger->overflowed);
    return write_threads(writer, segment, totals, energy, latest_ns);
}

static void write_holders(wp_writer *writer, const wp_chain *chain)
{
    for (int i = 0; i < WP_HOLDER_COUNT; i++) {
        uint64_t word = chain->holders.words[i];
        if (wp_holder_rank(word) >= 0 && wp_holder_ns(word) > 0)
            wp_write(writer, &(wp_record){WP_RECORD_HOLDER,
                                          .holder = {chain->useful_ns, wp_holder_rank(word),
                                                     wp_holder_ns(word)}});
    }
}

void wp_write_node_totals(wp_writer *writer, wp_node_totals *totals)
{
    const wp_overhead *overhead = &totals->overhead;
    wp_write(writer,
             &(wp_record){WP_RECORD_OVERHEAD, .overhead = {wp_overhead_foreground_ns(overhead),
                                                           overhead->background_ns}});
    write_sites(writer, &totals->sites);
    write_holders(writer, &totals->longest);
    if (totals->overflowed)
        wp_write_note(writer, "A rank had too many threads or peers to record them all, so the "
                              "counts are too low.");
}
