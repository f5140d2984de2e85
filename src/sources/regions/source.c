/* Named regions, as the job sees them. */
#include "sources/regions/region_ledger.h"
#include "sources/regions/regions.h"

#include <math.h>
#include <stdlib.h>

/* A region has one key for all its time, which the rank pays, and one for each thread's useful. */
static uint64_t key_of(size_t region, int payer)
{
    return (uint64_t)region << 32 | (uint32_t)payer;
}

static void sample_rank(const wp_rank_view *rank)
{
    int64_t spans_ns[WP_SPAN_COUNT], *useful_ns = NULL;
    size_t number = 0, count = rank->energy.count;
    for (const wp_region *region = wp_first_region(rank->ledger); region;
         region = wp_follow(rank->ledger, &region->next), number++) {
        if (!useful_ns && !(useful_ns = calloc(count + 1, sizeof *useful_ns)))
            break;
        /* What cannot be read now is charged with the next interval. */
        if (!wp_region_read(rank->ledger, region, spans_ns, useful_ns, count))
            continue;
        wp_key_meter_put(rank->keys, key_of(number, WP_WHOLE_RANK), WP_WHOLE_RANK,
                         spans_ns[WP_SPAN_ELAPSED]);
        for (int i = 0; i < (int)count; i++)
            wp_key_meter_put(rank->keys, key_of(number, i), i, useful_ns[i]);
    }
    free(useful_ns);
    int64_t elapsed_ns = wp_ledger_latest_ns(wp_ledger_in(rank->ledger));
    wp_key_meter_sample(rank->keys, &rank->energy, elapsed_ns, elapsed_ns);
}

/* What the useful times leave of the region's joules goes to the threads by their waiting. */
static void write_threads(const wp_rank_view *rank, wp_save *save, size_t number,
                          const int64_t *useful_ns, int64_t elapsed_ns)
{
    double total_j, useful_j = 0, own_j, waiting_ns = 0;
    wp_key_meter_joules(rank->keys, key_of(number, WP_WHOLE_RANK), &total_j);
    for (int i = 0; i < (int)save->thread_count; i++) {
        wp_key_meter_joules(rank->keys, key_of(number, i), &own_j);
        useful_j += own_j;
        waiting_ns += (double)(elapsed_ns - useful_ns[i]);
    }
    double scale = useful_j > 0 && (useful_j > total_j || waiting_ns <= 0) ? total_j / useful_j : 1;
    double joules_per_ns = waiting_ns > 0 ? WP_MAX(total_j - useful_j, 0) / waiting_ns : 0;
    for (int i = 0; i < (int)save->thread_count; i++) {
        wp_key_meter_joules(rank->keys, key_of(number, i), &own_j);
        double waiting_j = joules_per_ns * (double)(elapsed_ns - useful_ns[i]);
        wp_write(save->file,
                 &(wp_record){WP_RECORD_REGION_THREAD,
                              .region_thread = {useful_ns[i], llround(scale * own_j * 1e6),
                                                llround(waiting_j * 1e6)}});
    }
}

static void write_region(const wp_rank_view *rank, wp_save *save, const wp_region *region,
                         size_t number, int64_t *useful_ns)
{
    int64_t spans_ns[WP_SPAN_COUNT];
    wp_region_read(rank->ledger, region, spans_ns, useful_ns, save->thread_count);
    wp_region_record record = {
        .name = region->name,
        .visits = WP_PEEK(region->visits),
        .unmatched_ends = WP_PEEK(region->unmatched_ends),
        .left_open = WP_PEEK(region->open),
        .elapsed_ns = spans_ns[WP_SPAN_ELAPSED],
        .rank_chain_ns = spans_ns[WP_SPAN_RANK_CHAIN],
        .critical_path_ns = spans_ns[WP_SPAN_CRITICAL_PATH],
        .outside_openmp_ns = spans_ns[WP_SPAN_OUTSIDE_OPENMP],
        .has_energy = wp_key_meter_joules(rank->keys, key_of(number, WP_WHOLE_RANK), &(double){0}),
    };
    wp_write(save->file, &(wp_record){WP_RECORD_REGION, .region = record});
    write_threads(rank, save, number, useful_ns, record.elapsed_ns);
}

static void save_rank(const wp_rank_view *rank, wp_save *save)
{
    const wp_region_list *list = wp_ledger_part(rank->ledger, WP_REGIONS_PART);
    if (!list)
        return;
    wp_key_meter_finish(rank->keys, &rank->energy);
    int64_t *useful_ns = calloc(save->thread_count + 1, sizeof *useful_ns);
    size_t number = 0;
    for (const wp_region *region = wp_first_region(rank->ledger); useful_ns && region;
         region = wp_follow(rank->ledger, &region->next))
        write_region(rank, save, region, number++, useful_ns);
    free(useful_ns);
    if (!atomic_load(&list->refused))
        return;
    char note[128];
    snprintf(note, sizeof note,
             "Some regions were left out: a rank can have %d names, of up to %d bytes each.",
             WP_REGION_LIMIT, WP_REGION_NAME_LIMIT);
    wp_write_rank_note(save->file, note);
}

const wp_source wp_regions_source = {.begin = wp_regions_resume,
                                     .sample_rank = sample_rank,
                                     .save_rank = save_rank,
                                     .chains_known = wp_regions_settle};
