/* A node's first rank reads each rank's function profile, and gives each function its joules. */
#include "sources/functions/source.h"

#include "os/rank_segments.h"
#include "sources/functions/threads.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* The readings of all of a node's ranks take at most this part of the sampler's time. */
enum { TIME_PER_READING = 50 };

typedef struct {
    const wp_function *function;
    int64_t calls, inclusive_ns, exclusive_ns;
    int64_t waiting_ns; /* a part of the exclusive time */
    int64_t idle_ns;    /* of OpenMP's workers, while their leader was in it alone */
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

typedef struct {
    wp_segment *profile;          /* once attached */
    WP_ARRAY(int64_t) threads_ns; /* in any function */
    int64_t elapsed_ns, rank_ns;  /* the second is summed over the threads */
    int64_t next_reading_ns;
} rank_state;

typedef struct {
    wp_map by_place;
    bool incomplete;
} node_sums;

/* NULL if the rank has no profile. */
static const wp_segment_name *profile_name(wp_segment *ledger)
{
    const wp_profile_link *link = wp_ledger_part(ledger, WP_FUNCTIONS_PART);
    return link && atomic_load(&link->is_set) ? &link->name : NULL;
}

static bool attach(rank_state *meter, wp_segment *ledger)
{
    const wp_segment_name *name = meter->profile ? NULL : profile_name(ledger);
    if (name)
        meter->profile = wp_rank_segment_attach(*name);
    return meter->profile;
}

static function_total *total_of(const reading *self, const wp_function_tally *tally)
{
    const wp_function *function = wp_segment_at(self->profile, tally->function);
    return function->number < self->functions.count ? &self->functions.items[function->number]
                                                    : NULL;
}

/* A call that was open when its function was filtered ends with its thread's latest event. */
static function_total *measured_caller(const reading *self, const wp_function_tally *tally)
{
    for (size_t i = 0;
         i < self->functions.count && (tally = wp_follow(self->profile, &tally->caller)); i++) {
        function_total *caller = total_of(self, tally);
        if (caller && !wp_function_is_filtered(caller->function))
            return caller;
    }
    return NULL;
}

static void add_exclusive(function_total *total, int64_t time_ns, wp_time_parts parts,
                          int64_t workers)
{
    total->exclusive_ns += time_ns;
    total->waiting_ns += WP_MIN(parts.waiting_ns, time_ns);
    total->idle_ns += workers * WP_MAX(time_ns - parts.leading_ns, 0);
}

/* Returns its time in any function. `slot` is NULL unless it is one of the ledger's threads. */
static int64_t read_thread(const reading *self, const wp_function_thread *thread,
                           const wp_thread *slot)
{
    int64_t busy_ns = 0, last_ns = WP_MIN(WP_PEEK(thread->last_ns), self->now_ns);
    int64_t workers = WP_PEEK(thread->most_workers);
    workers = slot ? WP_MAX(workers, WP_PEEK(slot->most_workers)) : workers;
    WP_EACH_LINKED (const wp_function_tally, tally, self->profile, thread->first_tally) {
        function_total *total = total_of(self, tally);
        if (!total)
            continue;
        bool is_filtered = wp_function_is_filtered(total->function);
        bool is_innermost = wp_stopwatch_runs(&tally->exclusive);
        int64_t end_ns = is_filtered ? last_ns : self->now_ns;
        int64_t exclusive_ns = WP_MAX(wp_stopwatch_read(&tally->exclusive, end_ns), 0);
        int64_t inclusive_ns = wp_stopwatch_read(&tally->inclusive, end_ns);
        wp_time_parts parts = {WP_PEEK(tally->waiting_ns), WP_PEEK(tally->leading_ns)}, open = {0};
        if (is_innermost && slot)
            open = wp_waits_unsettled(thread, slot, last_ns, self->now_ns);
        if (!is_filtered)
            parts = (wp_time_parts){parts.waiting_ns + open.waiting_ns,
                                    parts.leading_ns + open.leading_ns};
        total->calls += WP_PEEK(tally->calls);
        total->inclusive_ns += WP_MAX(inclusive_ns, exclusive_ns);
        add_exclusive(total, exclusive_ns, parts, workers);
        busy_ns += exclusive_ns;
        if (is_filtered && is_innermost) {
            function_total *caller = measured_caller(self, tally);
            if (caller)
                add_exclusive(caller, self->now_ns - last_ns, open, workers);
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
        const wp_thread *slot = wp_map_get(&counted, (uint64_t)WP_PEEK(thread->tid));
        if (total && (!job || job == ledger->name.token))
            *total = (thread_total){read_thread(self, thread, slot), slot != NULL};
        whole = total != NULL;
    }
    wp_map_clear(&counted, NULL);
    return whole;
}

/* Release it after a failure too. */
static bool take_reading(reading *self, wp_segment *profile, wp_segment *ledger)
{
    *self = (reading){profile, wp_ledger_latest_ns(wp_ledger_in(ledger))};
    WP_EACH_LINKED (const wp_function, function, profile,
                    wp_function_ledger_in(profile)->first_function) {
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

static int64_t advance(int64_t *known_ns, int64_t now_ns)
{
    int64_t step_ns = WP_MAX(now_ns - *known_ns, 0);
    *known_ns += step_ns;
    return step_ns;
}

typedef enum { INCLUSIVE, EXCLUSIVE, USEFUL, WAITING, IDLE, FIGURE_COUNT } figure;

static uint64_t key_of(size_t function, figure kind)
{
    return FIGURE_COUNT * function + kind;
}

static void put_function(wp_key_meter *keys, size_t number, const function_total *total)
{
    wp_key_meter_put(keys, key_of(number, INCLUSIVE), WP_WHOLE_RANK, total->inclusive_ns);
    wp_key_meter_put(keys, key_of(number, EXCLUSIVE), WP_WHOLE_RANK, total->exclusive_ns);
    wp_key_meter_put(keys, key_of(number, USEFUL), WP_RANK_AT_WORK,
                     total->exclusive_ns - total->waiting_ns);
    if (total->waiting_ns)
        wp_key_meter_put(keys, key_of(number, WAITING), WP_RANK_WAITING, total->waiting_ns);
    if (total->idle_ns)
        wp_key_meter_put(keys, key_of(number, IDLE), WP_RANK_WAITING, total->idle_ns);
}

static int64_t energy_uj(const wp_key_meter *keys, size_t function, figure kind)
{
    double joules;
    wp_key_meter_joules(keys, key_of(function, kind), &joules);
    return llround(1e6 * joules);
}

/* The rank's joules are spread over its threads, and over others while they are in a function. */
static bool charge(const wp_rank_view *rank, const reading *now)
{
    rank_state *meter = rank->state;
    meter->rank_ns += (int64_t)rank->energy.count * advance(&meter->elapsed_ns, now->now_ns);
    for (size_t i = 0; i < now->threads.count; i++) {
        if (i == meter->threads_ns.count && !WP_ARRAY_ADD(meter->threads_ns))
            return false;
        int64_t step_ns = advance(&meter->threads_ns.items[i], now->threads.items[i].time_ns);
        meter->rank_ns += now->threads.items[i].has_share ? 0 : step_ns;
    }
    for (size_t i = 0; i < now->functions.count; i++)
        put_function(rank->keys, i, &now->functions.items[i]);
    wp_key_meter_sample(rank->keys, &rank->energy, meter->elapsed_ns, meter->rank_ns);
    return true;
}

static void sample_rank(const wp_rank_view *rank)
{
    rank_state *meter = rank->state;
    const wp_meter *node = rank->energy.meter;
    if (rank->keys->exhausted || !attach(meter, rank->ledger) ||
        (!node->is_about_to_save && wp_monotonic_ns() < meter->next_reading_ns))
        return;
    int64_t began_ns = wp_thread_cpu_ns();
    reading now;
    if (!take_reading(&now, meter->profile, rank->ledger) || !charge(rank, &now))
        rank->keys->exhausted = true;
    release_reading(&now);
    meter->next_reading_ns = wp_monotonic_ns() + (wp_thread_cpu_ns() - began_ns) *
                                                     TIME_PER_READING *
                                                     (int64_t)node->process_count;
}

static void release_rank(void *state)
{
    rank_state *meter = state;
    wp_rank_segment_detach(meter->profile);
    free(meter->threads_ns.items);
}

typedef struct {
    wp_sum_key key;
    wp_function_record record;
} function_sum;

static bool has_one_thread(const wp_rank_view *rank)
{
    const rank_state *meter = rank->state;
    return rank->energy.count == 1 && meter->rank_ns == meter->elapsed_ns;
}

static void add_energy(wp_function_record *record, const wp_rank_view *rank, size_t function)
{
    const wp_key_meter *keys = rank->keys;
    int64_t inclusive_uj = energy_uj(keys, function, INCLUSIVE);
    int64_t exclusive_uj = WP_MIN(energy_uj(keys, function, EXCLUSIVE), inclusive_uj);
    int64_t useful_uj = energy_uj(keys, function, USEFUL);
    int64_t waiting_uj = energy_uj(keys, function, WAITING), parts_uj = useful_uj + waiting_uj;
    /* The parts have powers of their own. With one thread, those differ only by sampling. */
    if (has_one_thread(rank) && parts_uj > 0) {
        useful_uj = llround((double)useful_uj / (double)parts_uj * (double)exclusive_uj);
        waiting_uj = exclusive_uj - useful_uj;
    }
    record->inclusive_uj += inclusive_uj;
    record->exclusive_uj += exclusive_uj;
    record->useful_uj += useful_uj;
    record->waiting_uj += waiting_uj;
    record->idle_uj += energy_uj(keys, function, IDLE);
}

static bool add_functions(node_sums *functions, const wp_rank_view *rank, const reading *now)
{
    bool has_energy = wp_key_meter_finish(rank->keys, &rank->energy);
    int64_t threshold_ns = wp_function_ledger_in(now->profile)->threshold_ns;
    for (size_t i = 0; i < now->functions.count; i++) {
        const function_total *total = &now->functions.items[i];
        const wp_function *function = total->function;
        bool is_filtered = wp_function_is_filtered(function);
        if (!total->calls && !total->inclusive_ns && !is_filtered)
            continue;
        function_sum *sum =
            wp_sum_at(&functions->by_place, sizeof *sum,
                      wp_segment_at(now->profile, function->module), function->address, 0);
        if (!sum)
            return false;
        wp_function_record *record = &sum->record;
        record->calls += total->calls;
        record->inclusive_ns += total->inclusive_ns;
        record->exclusive_ns += WP_MIN(total->exclusive_ns, total->inclusive_ns);
        record->waiting_ns += total->waiting_ns;
        record->idle_ns += total->idle_ns;
        record->marks |= WP_PEEK(function->marks) | (has_energy ? 0 : WP_FUNCTION_LACKS_ENERGY);
        if (!is_filtered && total->inclusive_ns / WP_MAX(total->calls, 1) >= threshold_ns)
            record->marks |= WP_FUNCTION_LONG;
        add_energy(record, rank, i);
    }
    return true;
}

static void save_rank(const wp_rank_view *rank, wp_save *save)
{
    node_sums *functions = save->state;
    rank_state *meter = rank->state;
    if (!attach(meter, rank->ledger)) {
        functions->incomplete |= profile_name(rank->ledger) != NULL;
        return;
    }
    reading now;
    functions->incomplete |= !take_reading(&now, meter->profile, rank->ledger) ||
                             !add_functions(functions, rank, &now) ||
                             atomic_load(&wp_function_ledger_in(meter->profile)->overflowed);
    wp_profiled_record profiled = {(int64_t)now.functions.count};
    if (profiled.functions)
        wp_write(save->file, &(wp_record){WP_RECORD_PROFILED, .profiled = profiled});
    release_reading(&now);
}

static void save_node(wp_save *save)
{
    node_sums *functions = save->state;
    size_t cursor = 0;
    for (function_sum *sum; (sum = wp_map_next(&functions->by_place, &cursor));) {
        wp_function_record record = sum->record;
        record.module = sum->key.path;
        record.build_id = sum->key.build_id;
        record.address = (int64_t)sum->key.address;
        wp_write(save->file, &(wp_record){WP_RECORD_FUNCTION, .function = record});
        save->overhead->effort += record.calls * WP_EFFORT_CALL * (1 + wp_this_job.settings.trace);
    }
    wp_map_clear(&functions->by_place, free);
    if (functions->incomplete)
        wp_write_note(save->file,
                      "Some calls are missing from the function profile: a rank ran out of "
                      "memory for it, or had ended before it could be read.");
}

/* The calls that are open on this thread, such as that of main, begin and end with the job. */
static bool start(const wp_job *job, wp_needs *needs)
{
    (void)job, (void)needs;
    if (wp_profile.segment && wp_profile.process != getpid())
        wp_profile_stop_in_child();
    if (wp_this_profiled_thread)
        wp_profile_join_job(wp_this_profiled_thread, wp_recorder.segment);
    return true;
}

static void stop(void)
{
    if (wp_this_profiled_thread)
        wp_frames_leave_trace(wp_this_profiled_thread);
}

const wp_source wp_functions_source = {.rank_state_size = sizeof(rank_state),
                                       .save_state_size = sizeof(node_sums),
                                       .sample_rank = sample_rank,
                                       .save_rank = save_rank,
                                       .save_node = save_node,
                                       .release_rank = release_rank,
                                       .start = start,
                                       .stop = stop};
