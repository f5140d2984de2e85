#include "job/site_records.h"

#include "job/job.h"
#include "ledger/sites.h"

#include <math.h>
#include <stdlib.h>

/* The lighter ones are summed by kind. */
enum { SITES_PER_NODE = 256 };

typedef struct {
    wp_sum_key key;
    wp_site_record record;
} site_sum;

static bool is_mpi(int kind)
{
    return kind < WP_CALL_COUNT;
}

typedef struct {
    int64_t time_ns, for_work_ns, runtime_ns;
    int64_t surplus_ns; /* what the chain gained there beyond the time that was spent */
} division;

static division divide(const wp_site *site)
{
    division parts = {.time_ns = WP_MAX(WP_PEEK(site->time_ns), 0)};
    int64_t gain_ns = WP_MAX(WP_PEEK(site->for_work_ns), 0);
    int64_t undivided_ns = WP_MAX(WP_PEEK(site->undivided_ns), 0);
    parts.for_work_ns = WP_MIN(gain_ns, parts.time_ns);
    parts.runtime_ns = WP_MAX(parts.time_ns - gain_ns - undivided_ns, 0);
    parts.surplus_ns = gain_ns - parts.for_work_ns;
    return parts;
}

/*
 * A thread may wait at one site, as in a loop of polls, and learn only at the next whose work it
 * was for. This is the share of what passed for the runtime's own time that was such waiting.
 */
static double mistaken_share(wp_segment *segment, const wp_thread *thread, bool in_mpi)
{
    double surplus_ns = 0, runtime_ns = 0;
    WP_EACH_LINKED (const wp_site, site, segment, thread->first_site)
        if (is_mpi(site->kind) == in_mpi) {
            division parts = divide(site);
            surplus_ns += (double)parts.surplus_ns;
            runtime_ns += (double)parts.runtime_ns;
        }
    return surplus_ns < runtime_ns ? surplus_ns / runtime_ns : 1;
}

static void add_record(wp_site_record *sum, const wp_site_record *more)
{
    sum->waits += more->waits;
    sum->time_ns += more->time_ns;
    sum->energy_uj += more->energy_uj;
    sum->idle_ns += more->idle_ns;
    sum->for_work_ns += more->for_work_ns;
    sum->runtime_ns += more->runtime_ns;
    sum->busiest_ns += more->busiest_ns;
}

typedef struct {
    wp_segment *segment;
    wp_key_meter keys;
    bool is_busiest;
    const wp_thread *busiest_thread;
    int64_t latest_ns;
} rank_view;

/* A stand does not know when markers have stopped the time, but no more than this is missing. */
static int64_t unlisted_waiting_ns(const rank_view *rank, const wp_thread *thread)
{
    int64_t left_ns = rank->latest_ns - wp_thread_useful_ns(thread, rank->latest_ns);
    WP_EACH_LINKED (const wp_site, site, rank->segment, thread->first_site)
        left_ns -= WP_PEEK(site->time_ns);
    return left_ns;
}

static bool waits_in_openmp(const rank_view *rank, const wp_stand_view *stand)
{
    return stand->is_inside && !is_mpi(stand->kind) &&
           !atomic_load(&wp_ledger_in(rank->segment)->finished);
}

/*
 * The key for the joules of the call or construct that the thread is in, or 0. Ask after reading
 * its sites, so that a call which ends meanwhile is not counted twice.
 */
static uint64_t find_open_call(const rank_view *rank, const wp_thread *thread, wp_stand_view *stand)
{
    wp_stand_read(rank->segment, thread, rank->latest_ns, stand);
    if (waits_in_openmp(rank, stand)) {
        stand->counted_ns = WP_MIN(stand->inside_ns, unlisted_waiting_ns(rank, thread));
        stand->is_counted = stand->counted_ns > 0;
    }
    /* The next region is not known yet, so an idle worker's last one is its last for now. */
    if (stand->kind == WP_CONSTRUCT_LAST_IDLE)
        stand->module = stand->address = 0;
    bool has_site = stand->is_counted && (wp_this_job.settings.measure & WP_MEASURE_EFFICIENCY);
    return has_site ? wp_hash_word((uintptr_t)thread, stand->word) | 1 : 0;
}

/* Whose work it waits for is known only at its end, so its time is left undivided. */
static void add_open_call(wp_map *sums, const rank_view *rank, const wp_thread *thread)
{
    wp_stand_view stand;
    uint64_t key = find_open_call(rank, thread, &stand);
    site_sum *sum = key ? wp_sum_at(sums, sizeof *sum, wp_segment_at(rank->segment, stand.module),
                                    stand.address, stand.kind)
                        : NULL;
    if (!sum)
        return;
    double joules;
    wp_key_meter_joules(&rank->keys, key, &joules);
    add_record(&sum->record, &(wp_site_record){.waits = 1,
                                               .time_ns = stand.counted_ns,
                                               .energy_uj = llround(joules * 1e6)});
}

static void add_thread(wp_map *sums, const rank_view *rank, const wp_thread *thread)
{
    wp_segment *segment = rank->segment;
    const double mistaken[] = {mistaken_share(segment, thread, false),
                               mistaken_share(segment, thread, true)};
    WP_EACH_LINKED (const wp_site, site, segment, thread->first_site) {
        site_sum *sum = wp_sum_at(sums, sizeof *sum, wp_segment_at(segment, site->module),
                                  site->address, site->kind);
        if (!sum)
            continue;
        division parts = divide(site);
        int64_t moved_ns = (int64_t)(mistaken[is_mpi(site->kind)] * (double)parts.runtime_ns);
        int64_t for_work_ns = parts.for_work_ns + moved_ns;
        bool is_busiest = is_mpi(site->kind) ? rank->is_busiest : thread == rank->busiest_thread;
        double joules;
        wp_key_meter_joules(&rank->keys, (uintptr_t)site, &joules);
        add_record(&sum->record,
                   &(wp_site_record){.waits = WP_PEEK(site->waits),
                                     .time_ns = parts.time_ns,
                                     .energy_uj = llround(joules * 1e6),
                                     .idle_ns = WP_MIN(WP_PEEK(site->idle_ns), parts.time_ns),
                                     .for_work_ns = for_work_ns,
                                     .runtime_ns = parts.runtime_ns - moved_ns,
                                     .busiest_ns = is_busiest ? for_work_ns : 0});
    }
    add_open_call(sums, rank, thread);
}

/* Whether the rank is the busiest so far. The one before it then no longer is. */
static bool take_lead(wp_node_sites *sites, int64_t chain_ns)
{
    if (chain_ns <= sites->longest_chain_ns)
        return false;
    sites->longest_chain_ns = chain_ns;
    size_t cursor = 0;
    for (site_sum *sum; (sum = wp_map_next(&sites->sums, &cursor));)
        if (is_mpi(sum->key.kind))
            sum->record.busiest_ns = 0;
    return true;
}

void wp_node_sites_add(wp_node_sites *sites, wp_segment *segment, const wp_rank_energy *energy,
                       int64_t latest_ns)
{
    int64_t chain_ns = wp_ledger_chains(segment, latest_ns, false).within_rank_ns;
    rank_view rank = {
        segment, {.only_waiting = true}, take_lead(sites, chain_ns), .latest_ns = latest_ns};
    int64_t most_useful_ns = -1;
    int payer = 0;
    WP_EACH_THREAD (thread, segment) {
        /* A wait's time is known only at its end, so it is charged at the mean power of waiting. */
        WP_EACH_LINKED (const wp_site, site, segment, thread->first_site)
            wp_key_meter_put(&rank.keys, (uintptr_t)site, payer, WP_PEEK(site->time_ns));
        wp_stand_view stand;
        uint64_t open_key = find_open_call(&rank, thread, &stand);
        if (open_key)
            wp_key_meter_put(&rank.keys, open_key, payer, stand.counted_ns);
        payer++;
        if (wp_thread_useful_ns(thread, latest_ns) > most_useful_ns) {
            most_useful_ns = wp_thread_useful_ns(thread, latest_ns);
            rank.busiest_thread = thread;
        }
    }
    wp_key_meter_finish(&rank.keys, energy);
    WP_EACH_THREAD (thread, segment)
        add_thread(&sites->sums, &rank, thread);
    wp_key_meter_release(&rank.keys);
    sites->has_unlisted |= WP_PEEK(wp_ledger_in(segment)->has_unlisted_sites);
}

static int longest_first(const void *a, const void *b)
{
    const wp_site_record *left = &((const site_sum *)a)->record;
    const wp_site_record *right = &((const site_sum *)b)->record;
    return (left->time_ns < right->time_ns) - (left->time_ns > right->time_ns);
}

static void write_sum(wp_writer *writer, const wp_sum_key *key, wp_site_record record)
{
    record.kind = wp_site_kind_name(key->kind);
    record.module = key->path;
    record.build_id = key->build_id;
    record.address = (int64_t)key->address;
    if (record.waits)
        wp_write(writer, &(wp_record){WP_RECORD_SITE, .site = record});
}

static void write_sorted(wp_writer *writer, const site_sum *sorted, size_t count)
{
    wp_site_record *rest = calloc(WP_CONSTRUCT_END, sizeof *rest);
    size_t placed = 0;
    int64_t all_ns = 0, cut_ns = 0;
    for (const site_sum *sum = sorted; sum < sorted + count; sum++) {
        all_ns += sum->record.time_ns;
        if (!rest || (*sum->key.path && placed++ < SITES_PER_NODE)) {
            write_sum(writer, &sum->key, sum->record);
            continue;
        }
        add_record(&rest[sum->key.kind], &sum->record);
        cut_ns += *sum->key.path ? sum->record.time_ns : 0;
    }
    if (cut_ns > all_ns / 20)
        wp_write_note(writer, "Much waiting is summed under other places. A line whose calls lie "
                              "at many addresses may have more than its site shows.");
    for (int kind = 0; rest && kind < WP_CONSTRUCT_END; kind++)
        write_sum(writer, &(wp_sum_key){"", "", 0, kind}, rest[kind]);
    free(rest);
}

void wp_node_sites_write(wp_writer *writer, wp_node_sites *sites)
{
    site_sum *sorted = calloc(sites->sums.count + 1, sizeof *sorted);
    size_t count = 0, cursor = 0;
    for (site_sum *sum; sorted && (sum = wp_map_next(&sites->sums, &cursor));)
        sorted[count++] = *sum;
    if (count)
        qsort(sorted, count, sizeof *sorted, longest_first);
    write_sorted(writer, sorted, count);
    free(sorted);
    wp_map_clear(&sites->sums, free);
    if (sites->has_unlisted)
        wp_write_note(writer, "A thread waited at more places than it had room for, and from then "
                              "on listed only the heavy ones. Their figures are lower bounds.");
}
