#include "sources/regions/region_meter.h"

#include "sources/regions/region_ledger.h"

#include <math.h>
#include <stdlib.h>

typedef wp_thread_energy energy_source(const wp_meter *meter, size_t thread);

/* One interval of one source, for each of the rank's threads. */
typedef struct {
    wp_segment *segment;
    size_t count;
    double *joules_per_ns;
    int64_t *useful_ns; /* room for a region's */
} interval;

static double total_j(wp_thread_energy energy)
{
    return energy.useful_j + energy.waiting_j;
}

static double span_j(const wp_span_account *span)
{
    double joules = 0;
    for (size_t i = 0; i < span->threads.count; i++)
        joules += total_j(span->threads.items[i].energy);
    return joules;
}

/* As in the whole run, a thread that starts late takes its part of the past, as waiting. */
static bool admit_threads(wp_span_account *span, size_t count)
{
    size_t known = span->threads.count;
    if (known == count)
        return true;
    double part_j = span_j(span) / (double)count, kept = (double)known / (double)count;
    for (size_t i = 0; i < count; i++) {
        if (i >= known && !WP_ARRAY_ADD(span->threads))
            return false;
        wp_thread_energy *energy = &span->threads.items[i].energy;
        *energy = i < known ? (wp_thread_energy){kept * energy->useful_j, kept * energy->waiting_j}
                            : (wp_thread_energy){0, part_j};
    }
    return true;
}

static bool settle_region(wp_span_account *span, const wp_region *region, const interval *latest)
{
    int64_t spans_ns[WP_SPAN_COUNT];
    if (!admit_threads(span, latest->count))
        return false;
    /* What cannot be read now is settled with the next interval. */
    if (!wp_region_read(latest->segment, region, spans_ns, latest->useful_ns, latest->count))
        return true;
    int64_t elapsed_ns = WP_MAX(spans_ns[WP_SPAN_ELAPSED] - span->elapsed_ns, 0);
    span->elapsed_ns += elapsed_ns;
    for (size_t i = 0; i < latest->count; i++) {
        wp_thread_account *thread = &span->threads.items[i];
        int64_t useful_ns = WP_MIN(WP_MAX(latest->useful_ns[i] - thread->useful_ns, 0), elapsed_ns);
        thread->useful_ns += useful_ns;
        thread->energy.useful_j += latest->joules_per_ns[i] * (double)useful_ns;
        thread->energy.waiting_j += latest->joules_per_ns[i] * (double)(elapsed_ns - useful_ns);
    }
    return true;
}

static bool settle_regions(wp_source_account *account, const interval *latest)
{
    size_t index = 0;
    for (const wp_region *region =
             wp_follow(latest->segment, &wp_ledger_in(latest->segment)->first_region);
         region; region = wp_follow(latest->segment, &region->next), index++)
        if ((index == account->regions.count && !WP_ARRAY_ADD(account->regions)) ||
            !settle_region(&account->regions.items[index], region, latest))
            return false;
    return true;
}

static bool settle_source(wp_source_account *account, energy_source *source, double node_j,
                          const wp_ledger_energy *energy, const interval *latest)
{
    const wp_meter *meter = energy->meter;
    int64_t elapsed_ns =
        wp_ledger_latest_ns(wp_ledger_in(latest->segment)) - account->run.elapsed_ns;
    if (node_j <= account->node_j || elapsed_ns <= 0)
        return true;
    if (!admit_threads(&account->run, latest->count))
        return false;

    /* A new thread shifts the others' past energy, which hides what each used in this interval. */
    bool shifted = account->node_threads && account->node_threads != meter->threads.count;
    double mean_j = (node_j - account->node_j) / (double)meter->threads.count;
    for (size_t i = 0; i < latest->count; i++) {
        wp_thread_energy *before = &account->run.threads.items[i].energy;
        wp_thread_energy now = source(meter, energy->threads[i]);
        double joules = shifted ? mean_j : WP_MAX(total_j(now) - total_j(*before), 0);
        latest->joules_per_ns[i] = joules / (double)elapsed_ns;
        *before = now;
    }
    account->run.elapsed_ns += elapsed_ns;
    account->node_threads = meter->threads.count;
    account->node_j = node_j;
    return settle_regions(account, latest);
}

void wp_region_meter_sample(wp_segment *segment, const wp_ledger_energy *energy)
{
    wp_region_meter *regions = energy->regions;
    if (regions->exhausted || !energy->count)
        return;
    interval latest = {segment, energy->count, calloc(energy->count, sizeof(double)),
                       calloc(energy->count, sizeof(int64_t))};
    regions->exhausted = !latest.joules_per_ns || !latest.useful_ns ||
                         !settle_source(&regions->sensed, wp_meter_sensed, energy->meter->sensed_j,
                                        energy, &latest) ||
                         !settle_source(&regions->estimated, wp_meter_estimated,
                                        energy->meter->estimated_j, energy, &latest);
    free(latest.joules_per_ns);
    free(latest.useful_ns);
}

/* NULL if the region's energy is not known. */
static const wp_span_account *final_account(const wp_ledger_energy *energy, size_t region)
{
    if (!energy->meter || energy->meter->exhausted || energy->regions->exhausted ||
        *energy->meter->adopted.name)
        return NULL;
    const wp_source_account *source =
        energy->meter->measured ? &energy->regions->sensed : &energy->regions->estimated;
    return region < source->regions.count ? &source->regions.items[region] : NULL;
}

static void write_region(wp_writer *writer, wp_segment *segment, const wp_region *region,
                         const wp_span_account *account, int64_t *useful_ns, size_t count)
{
    int64_t spans_ns[WP_SPAN_COUNT];
    wp_region_read(segment, region, spans_ns, useful_ns, count);
    wp_write(writer, &(wp_record){WP_RECORD_REGION,
                                  .region = {
                                      .name = region->name,
                                      .visits = WP_PEEK(region->visits),
                                      .unmatched_ends = WP_PEEK(region->unmatched_ends),
                                      .left_open = WP_PEEK(region->open),
                                      .elapsed_ns = spans_ns[WP_SPAN_ELAPSED],
                                      .rank_chain_ns = spans_ns[WP_SPAN_RANK_CHAIN],
                                      .critical_path_ns = spans_ns[WP_SPAN_CRITICAL_PATH],
                                      .outside_openmp_ns = spans_ns[WP_SPAN_OUTSIDE_OPENMP],
                                      .has_energy = account != NULL,
                                  }});
    for (size_t i = 0; i < count; i++) {
        wp_thread_energy energy = {0};
        if (account && i < account->threads.count)
            energy = account->threads.items[i].energy;
        wp_write(writer, &(wp_record){WP_RECORD_REGION_THREAD,
                                      .thread = {useful_ns[i], llround(energy.useful_j * 1e6),
                                                 llround(energy.waiting_j * 1e6)}});
    }
}

void wp_write_regions(wp_writer *writer, wp_segment *segment, size_t thread_count,
                      const wp_ledger_energy *energy)
{
    const wp_ledger *ledger = wp_ledger_in(segment);
    int64_t *useful_ns = calloc(thread_count + 1, sizeof *useful_ns);
    size_t index = 0;
    for (const wp_region *region = wp_follow(segment, &ledger->first_region); useful_ns && region;
         region = wp_follow(segment, &region->next))
        write_region(writer, segment, region, final_account(energy, index++), useful_ns,
                     thread_count);
    free(useful_ns);
    if (!atomic_load(&ledger->regions_refused))
        return;
    char note[128];
    snprintf(note, sizeof note,
             "Some regions were left out: a rank can have %d names, of up to %d bytes each.",
             WP_REGION_LIMIT, WP_REGION_NAME_LIMIT);
    wp_write_note(writer, note);
}

static void release_source(wp_source_account *account)
{
    for (size_t i = 0; i < account->regions.count; i++)
        free(account->regions.items[i].threads.items);
    free(account->regions.items);
    free(account->run.threads.items);
}

void wp_region_meter_release(wp_region_meter *meter)
{
    release_source(&meter->sensed);
    release_source(&meter->estimated);
}
