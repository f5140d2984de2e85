#include "job/function_meter.h"

#include "base/hash.h"
#include "sources/functions/function_ledger.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The readings of all of a node's ranks take at most this part of the sampler's time. */
enum { TIME_PER_READING = 50 };

typedef struct {
    const wp_function *function;
    int64_t calls, inclusive_ns, exclusive_ns;
} function_total;

typedef struct {
    int64_t time_ns;
    bool has_share; /* of the rank's energy, as one of the ledger's threads */
} thread_total;

typedef struct {
    wp_segment *profile;
    int64_t now_ns;
    WP_ARRAY(function_total) functions;
    WP_ARRAY(thread_total) threads;
} reading;

static bool attach(wp_function_meter *meter, wp_segment *ledger)
{
    const wp_ledger *own = wp_ledger_in(ledger);
    if (!meter->profile && atomic_load(&own->has_functions))
        meter->profile = wp_segment_attach(own->functions);
    return meter->profile;
}

static function_total *total_of(const reading *self, const wp_function_tally *tally)
{
    const wp_function *function = wp_segment_at(self->profile, tally->function);
    return function->number < self->functions.count ? &self->functions.items[function->number]
                                                    : NULL;
}

/* A call that was open when its function was filtered ends with its thread's latest event. */
static void hand_to_caller(const reading *self, const wp_function_tally *tally, int64_t time_ns)
{
    for (size_t i = 0;
         i < self->functions.count && (tally = wp_follow(self->profile, &tally->caller)); i++) {
        function_total *caller = total_of(self, tally);
        if (caller && !wp_function_is_filtered(caller->function)) {
            caller->exclusive_ns += time_ns;
            return;
        }
    }
}

/* Returns its time in any function. */
static int64_t read_thread(const reading *self, const wp_function_thread *thread)
{
    int64_t busy_ns = 0, last_ns = WP_MIN(WP_PEEK(thread->last_ns), self->now_ns);
    for (const wp_function_tally *tally = wp_follow(self->profile, &thread->first_tally); tally;
         tally = wp_segment_at(self->profile, tally->next)) {
        function_total *total = total_of(self, tally);
        if (!total)
            continue;
        bool is_filtered = wp_function_is_filtered(total->function);
        int64_t end_ns = is_filtered ? last_ns : self->now_ns;
        int64_t exclusive_ns = WP_MAX(wp_stopwatch_read(&tally->exclusive, end_ns), 0);
        int64_t inclusive_ns = wp_stopwatch_read(&tally->inclusive, end_ns);
        total->calls += WP_PEEK(tally->calls);
        total->exclusive_ns += exclusive_ns;
        total->inclusive_ns += WP_MAX(inclusive_ns, exclusive_ns);
        busy_ns += exclusive_ns;
        if (is_filtered && wp_stopwatch_runs(&tally->exclusive)) {
            hand_to_caller(self, tally, self->now_ns - last_ns);
            busy_ns += self->now_ns - last_ns;
        }
    }
    return busy_ns;
}

static bool read_threads(reading *self, wp_segment *ledger)
{
    wp_map counted = {0};
    bool whole = true;
    for (wp_thread *thread = wp_follow(ledger, &wp_ledger_in(ledger)->first_thread);
         whole && thread; thread = wp_follow(ledger, &thread->next))
        whole = wp_map_put(&counted, (uint64_t)WP_PEEK(thread->tid), thread);
    for (const wp_function_thread *thread =
             wp_follow(self->profile, &wp_function_ledger_in(self->profile)->first_thread);
         whole && thread; thread = wp_follow(self->profile, &thread->next)) {
        thread_total *total = WP_ARRAY_ADD(self->threads);
        uint64_t job = atomic_load(&thread->job);
        if (total && (!job || job == ledger->name.token))
            *total = (thread_total){read_thread(self, thread),
                                    wp_map_get(&counted, (uint64_t)WP_PEEK(thread->tid)) != NULL};
        whole = total != NULL;
    }
    wp_map_clear(&counted, NULL);
    return whole;
}

/* Release it after a failure too. */
static bool take_reading(reading *self, wp_segment *profile, wp_segment *ledger)
{
    *self = (reading){profile, wp_ledger_latest_ns(wp_ledger_in(ledger))};
    for (const wp_function *function =
             wp_follow(profile, &wp_function_ledger_in(profile)->first_function);
         function; function = wp_follow(profile, &function->next)) {
        function_total *total = WP_ARRAY_ADD(self->functions);
        if (!total)
            return false;
        total->function = function;
    }
    return read_threads(self, ledger);
}

static void release_reading(reading *self)
{
    free(self->functions.items);
    free(self->threads.items);
}

static double rank_joules(const wp_ledger_energy *energy,
                          wp_thread_energy source(const wp_meter *, size_t))
{
    double joules = 0;
    for (size_t i = 0; i < energy->count; i++) {
        wp_thread_energy thread = source(energy->meter, energy->threads[i]);
        joules += thread.useful_j + thread.waiting_j;
    }
    return joules;
}

static int64_t advance(int64_t *known_ns, int64_t now_ns)
{
    int64_t step_ns = WP_MAX(now_ns - *known_ns, 0);
    *known_ns += step_ns;
    return step_ns;
}

static bool settle(wp_function_source *source, const reading *now, double rank_j, size_t counted)
{
    /* A rank's joules fall when a late thread of another takes its part of the past. */
    double joules = rank_j - source->rank_j;
    if (joules > 0 && now->now_ns <= source->elapsed_ns)
        return true;
    source->rank_j = rank_j;
    if (joules <= 0)
        return true;
    int64_t thread_ns = (int64_t)counted * advance(&source->elapsed_ns, now->now_ns);
    for (size_t i = 0; i < now->threads.count; i++) {
        if (i == source->threads_ns.count && !WP_ARRAY_ADD(source->threads_ns))
            return false;
        int64_t step_ns = advance(&source->threads_ns.items[i], now->threads.items[i].time_ns);
        thread_ns += now->threads.items[i].has_share ? 0 : step_ns;
    }
    double joules_per_ns = joules / (double)thread_ns;
    for (size_t i = 0; i < now->functions.count; i++) {
        if (i == source->functions.count && !WP_ARRAY_ADD(source->functions))
            return false;
        wp_function_account *account = &source->functions.items[i];
        const function_total *total = &now->functions.items[i];
        account->inclusive_j +=
            joules_per_ns * (double)advance(&account->inclusive_ns, total->inclusive_ns);
        account->exclusive_j +=
            joules_per_ns * (double)advance(&account->exclusive_ns, total->exclusive_ns);
    }
    source->shared_j += joules;
    return true;
}

static bool settle_both(const reading *now, const wp_ledger_energy *energy)
{
    wp_function_meter *meter = energy->functions;
    return settle(&meter->sensed, now, rank_joules(energy, wp_meter_sensed), energy->count) &&
           settle(&meter->estimated, now, rank_joules(energy, wp_meter_estimated), energy->count);
}

void wp_function_meter_sample(wp_segment *ledger, const wp_ledger_energy *energy)
{
    wp_function_meter *meter = energy->functions;
    if (meter->exhausted || !attach(meter, ledger) || wp_monotonic_ns() < meter->next_reading_ns)
        return;
    int64_t began_ns = wp_thread_cpu_ns();
    reading now;
    meter->exhausted = !take_reading(&now, meter->profile, ledger) || !settle_both(&now, energy);
    release_reading(&now);
    meter->next_reading_ns = wp_monotonic_ns() + (wp_thread_cpu_ns() - began_ns) *
                                                     TIME_PER_READING *
                                                     (int64_t)energy->meter->process_count;
}

void wp_function_meter_release(wp_function_meter *meter)
{
    wp_segment_detach(meter->profile);
    wp_function_source *sources[] = {&meter->sensed, &meter->estimated};
    for (size_t i = 0; i < WP_COUNT_OF(sources); i++) {
        free(sources[i]->functions.items);
        free(sources[i]->threads_ns.items);
    }
}

static wp_function_record *find_or_add(wp_node_functions *functions, const wp_function *function,
                                       const wp_module *module)
{
    wp_function_record wanted = {module ? module->path : "", module ? module->build_id : "",
                                 (int64_t)function->address};
    uint64_t key = wp_hash_bytes(WP_HASH_SEED, wanted.module, strlen(wanted.module));
    wp_function_record *record;
    for (key = wp_hash_word(key, function->address);
         (record = wp_map_get(&functions->by_place, key)); key++)
        if (record->address == wanted.address && strcmp(record->module, wanted.module) == 0 &&
            strcmp(record->build_id, wanted.build_id) == 0)
            return record;
    record = malloc(sizeof *record);
    if (!record || !wp_map_put(&functions->by_place, key, record)) {
        free(record);
        return NULL;
    }
    *record = wanted;
    return record;
}

/* NULL if the rank's energy is not known. */
static const wp_function_source *final_source(const reading *now, const wp_ledger_energy *energy)
{
    wp_function_meter *meter = energy->functions;
    if (!energy->meter || energy->meter->exhausted || *energy->meter->adopted.name ||
        meter->exhausted || !settle_both(now, energy))
        return NULL;
    return energy->meter->measured ? &meter->sensed : &meter->estimated;
}

static bool add_functions(wp_node_functions *functions, const reading *now,
                          const wp_function_source *source)
{
    double microjoules =
        source && source->shared_j > 0 ? 1e6 * source->rank_j / source->shared_j : 0;
    int64_t threshold_ns = wp_function_ledger_in(now->profile)->threshold_ns;
    for (size_t i = 0; i < now->functions.count; i++) {
        const function_total *total = &now->functions.items[i];
        const wp_function *function = total->function;
        bool is_filtered = wp_function_is_filtered(function);
        if (!total->calls && !total->inclusive_ns && !is_filtered)
            continue;
        wp_function_record *record =
            find_or_add(functions, function, wp_segment_at(now->profile, function->module));
        if (!record)
            return false;
        record->calls += total->calls;
        record->inclusive_ns += total->inclusive_ns;
        record->exclusive_ns += WP_MIN(total->exclusive_ns, total->inclusive_ns);
        record->marks |= WP_PEEK(function->marks) | (source ? 0 : WP_FUNCTION_LACKS_ENERGY);
        if (!is_filtered && total->inclusive_ns / WP_MAX(total->calls, 1) >= threshold_ns)
            record->marks |= WP_FUNCTION_LONG;
        if (source && i < source->functions.count) {
            const wp_function_account *account = &source->functions.items[i];
            record->inclusive_uj += llround(microjoules * account->inclusive_j);
            record->exclusive_uj +=
                llround(microjoules * WP_MIN(account->exclusive_j, account->inclusive_j));
        }
    }
    return true;
}

void wp_node_functions_add(wp_node_functions *functions, wp_segment *ledger,
                           const wp_ledger_energy *energy)
{
    wp_function_meter *meter = energy->functions;
    if (!attach(meter, ledger)) {
        functions->incomplete |= atomic_load(&wp_ledger_in(ledger)->has_functions);
        return;
    }
    reading now;
    functions->incomplete |= !take_reading(&now, meter->profile, ledger) ||
                             !add_functions(functions, &now, final_source(&now, energy)) ||
                             atomic_load(&wp_function_ledger_in(meter->profile)->overflowed);
    release_reading(&now);
}

void wp_write_functions(wp_writer *writer, wp_node_functions *functions)
{
    size_t cursor = 0;
    for (const wp_function_record *record; (record = wp_map_next(&functions->by_place, &cursor));)
        wp_write(writer, &(wp_record){WP_RECORD_FUNCTION, .function = *record});
    wp_map_clear(&functions->by_place, free);
    if (functions->incomplete)
        wp_write_note(writer, "Some calls are missing from the function profile: a rank ran out of "
                              "memory for it, or had ended before it could be read.");
}
