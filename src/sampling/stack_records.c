#include "sampling/stack_records.h"

#include "base/hash.h"
#include "base/pages.h"
#include "sampling/tick_records.h"
#include "settings/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A node with more frames that have time keeps about this many of them, and their callers. */
enum { TIMED_FRAMES_KEPT = 8192 };

typedef struct wp_node_frame {
    uint32_t caller, module : 24; /* both from 1 */
    uint32_t kind : 8;
    uint64_t address;
    double time_ns, joules;
    uint32_t heir;   /* the frame that has its time after thinning */
    uint32_t number; /* in the file; 0 if it is left out */
} node_frame;

typedef struct wp_added_rank {
    wp_sampled_rank rank;
    wp_time_fit fit;
    uint32_t frame_count, *frames; /* for each frame of its own tree, the node's */
} added_rank;

static node_frame *frame_at(const wp_node_stacks *stacks, uint32_t number)
{
    return &stacks->frames.items[number - 1];
}

static uint32_t find_module(wp_node_stacks *stacks, wp_segment *segment, wp_offset offset)
{
    const wp_sampled_file *file = wp_segment_at(segment, offset);
    if (!file)
        return 0;
    const char *path = wp_follow(segment, &file->real_path);
    uint32_t number = (uint32_t)(uintptr_t)wp_map_get(&stacks->module_numbers, file->key);
    if (!number &&
        WP_ADD_COPY(stacks->modules, (wp_module_record){path ? path : file->path, file->build_id}))
        wp_map_put(&stacks->module_numbers, file->key,
                   (void *)(uintptr_t)(number = (uint32_t)stacks->modules.count));
    stacks->is_exhausted |= !number;
    return number;
}

/* Where the index has a frame's number, or would have it. */
static uint32_t *place_of(const wp_node_stacks *stacks, const node_frame *wanted)
{
    uint64_t key = wp_hash_word(WP_HASH_SEED, (uint64_t)wanted->caller << 32 | wanted->module);
    for (key = wp_hash_word(key, WP_TIME_KINDS * wanted->address + wanted->kind) >> 32;; key++) {
        uint32_t *place = &stacks->index[key & (stacks->index_size - 1)];
        const node_frame *frame = *place ? frame_at(stacks, *place) : NULL;
        if (!frame || (frame->caller == wanted->caller && frame->module == wanted->module &&
                       frame->address == wanted->address && frame->kind == wanted->kind))
            return place;
    }
}

static bool grow_index(wp_node_stacks *stacks)
{
    wp_pages_give_back(stacks->index, stacks->index_size * sizeof *stacks->index);
    stacks->index_size = WP_MAX(2 * stacks->index_size, 1024);
    stacks->index = wp_pages_take(stacks->index_size * sizeof *stacks->index);
    for (uint32_t i = 1; stacks->index && i <= stacks->frames.count; i++)
        *place_of(stacks, frame_at(stacks, i)) = i;
    return stacks->index;
}

/* 0 for want of memory. */
static uint32_t find_frame(wp_node_stacks *stacks, node_frame wanted)
{
    if (stacks->is_exhausted ||
        (stacks->is_exhausted =
             2 * stacks->frames.count >= stacks->index_size && !grow_index(stacks)))
        return 0;
    uint32_t *place = place_of(stacks, &wanted);
    if (!*place && WP_PAGED_PUSH(stacks->frames, wanted))
        *place = (uint32_t)stacks->frames.count;
    stacks->is_exhausted = !*place;
    return *place;
}

static void charge(wp_node_stacks *stacks, uint32_t number, double time_ns, double joules)
{
    if (!number)
        return;
    frame_at(stacks, number)->time_ns += time_ns;
    frame_at(stacks, number)->joules += joules;
}

/* A metric tells its energy too late for the samples, which then share it as the estimate would. */
static bool is_sensed(const wp_sampled_rank *rank)
{
    return rank->meter && rank->meter->basis == WP_BASIS_COUNTERS;
}

/* In proportion to its joules. */
static double weight_of(const wp_sampled_rank *rank, int kind, double time_ns)
{
    if (!rank->meter || is_sensed(rank))
        return time_ns * rank->useful_j / (double)WP_MAX(rank->useful_ns, 1);
    double seconds = wp_seconds(time_ns);
    return wp_cpu_power_joules(rank->meter->power, 1, seconds,
                               kind == WP_TIME_BLOCKED ? 0 : seconds);
}

typedef struct {
    double time_ns, weight;
} share;

static share share_of(const added_rank *added, const wp_sampled_frame *frame)
{
    double scale = frame->counts ? wp_fit_scale(&added->fit, frame->kind == WP_TIME_COMPUTING) : 1;
    double time_ns = (double)WP_PEEK(frame->time_ns);
    double weight =
        weight_of(&added->rank, frame->kind,
                  is_sensed(&added->rank) ? (double)WP_PEEK(frame->unmetered_ns) : time_ns);
    return (share){scale * time_ns,
                   scale * (weight + (is_sensed(&added->rank) ? WP_PEEK(frame->joules) : 0))};
}

static void add_frames(wp_node_stacks *stacks, added_rank *added, const wp_session *session)
{
    const wp_sampled_rank *rank = &added->rank;
    const node_frame rest[] = {
        {.kind = WP_TIME_SYSTEM, WP_FRAME_UNPLACED, added->fit.system_ns},
        {.kind = WP_TIME_BLOCKED, WP_FRAME_UNPLACED, added->fit.blocked_ns},
        {.kind = WP_TIME_COMPUTING, WP_FRAME_UNSAMPLED, added->fit.unsampled_ns}};
    double weight = 0;
    for (size_t i = 0; i < WP_COUNT_OF(rest); i++)
        weight += weight_of(rank, rest[i].kind, rest[i].time_ns);
    for (uint32_t i = 1; i <= added->frame_count; i++)
        weight += share_of(added, &session->frames[i]).weight;
    double joules_per_weight = weight > 0 ? rank->useful_j / weight : 0;

    for (uint32_t i = 1; i <= added->frame_count; i++) {
        const wp_sampled_frame *frame = &session->frames[i];
        share own = share_of(added, frame);
        added->frames[i] =
            find_frame(stacks, (node_frame){added->frames[frame->caller],
                                            find_module(stacks, rank->segment, frame->file),
                                            frame->kind, frame->address});
        charge(stacks, added->frames[i], own.time_ns, joules_per_weight * own.weight);
    }
    for (size_t i = 0; i < WP_COUNT_OF(rest); i++)
        if (rest[i].time_ns >= 1)
            charge(stacks, find_frame(stacks, (node_frame){.kind = rest[i].kind, rest[i].address}),
                   rest[i].time_ns,
                   joules_per_weight * weight_of(rank, rest[i].kind, rest[i].time_ns));
}

static bool has_fallen_silent(const wp_session *session)
{
    return atomic_load(&session->collector_stage) != WP_HELPER_DONE &&
           wp_monotonic_ns() - WP_PEEK(session->collected_ns) > WP_COLLECTOR_PATIENCE_NS;
}

static void write_notes(wp_writer *writer, const wp_session *session, bool is_silent)
{
    if (is_silent)
        wp_write_rank_note(writer, "The collector of stack samples has ended or stalled, so the "
                                   "later ones are missing.");
    if (atomic_load(&session->has_stood_aside))
        wp_write_rank_note(writer, "The sampling of stacks ended early, as the program took "
                                   "SIGURG or restricted its system calls, which the timers need.");
    else if (atomic_load(&session->unsampled_threads))
        wp_write_rank_note(writer, "Some threads were not sampled: they were too many, started too "
                                   "often, or lacked locked memory (ulimit -l).");
}

void wp_node_stacks_add(wp_node_stacks *stacks, wp_writer *writer, const wp_sampled_rank *rank)
{
    const wp_session *session = wp_session_in(rank->segment);
    bool is_silent = has_fallen_silent(session);
    write_notes(writer, session, is_silent);
    wp_sampled_time sums = session->sums;
    added_rank added = {*rank,
                        wp_fit_samples(&sums, (double)rank->useful_ns,
                                       is_silent || atomic_load(&session->is_partial)),
                        atomic_load(&session->frame_count)};
    /* An engine that sees the kernel leaves out none of its time. */
    if (session->sees_kernel || session->sampler == WP_SAMPLER_TIMER) {
        added.fit.unsampled_ns += added.fit.system_ns;
        added.fit.system_ns = 0;
    }
    added.frames = calloc(added.frame_count + 1, sizeof *added.frames);
    if (!added.frames || !WP_ADD_COPY(stacks->ranks, added)) {
        free(added.frames);
        stacks->is_exhausted = true;
        return;
    }
    add_frames(stacks, &added, session);
    wp_sampling_record record = {
        wp_sampler_names[session->sampler], (int64_t)WP_PEEK(session->useful_samples),
        rank->ledger ? (int64_t)wp_last_tick(rank->segment, rank->ledger) : WP_NO_TICK,
        llround(wp_useful_sleep_ns(&sums, &added.fit))};
    wp_write(writer, &(wp_record){WP_RECORD_SAMPLING, .sampling = record});
}

/* Of each run of light frames, one gets the time of all. A frame's chance goes by its own time. */
static void thin_kind(wp_node_stacks *stacks, int kind, double least_ns)
{
    uint32_t count = (uint32_t)stacks->frames.count, first = 1;
    unsigned short seed[3] = {1};
    double run_ns = 0, run_j = 0;
    for (uint32_t last = 1, heir = 0; last <= count; last++) {
        node_frame *frame = frame_at(stacks, last);
        if (frame->kind == kind && frame->time_ns > 0 && frame->time_ns < least_ns) {
            run_ns += frame->time_ns;
            run_j += frame->joules;
            double chance = erand48(seed);
            heir = chance * run_ns <= frame->time_ns ? last : heir;
            frame->heir = 0;
            frame->time_ns = frame->joules = 0;
        }
        if (!heir || (run_ns < least_ns && last < count))
            continue;
        for (; first <= last; first++)
            if (!frame_at(stacks, first)->heir)
                frame_at(stacks, first)->heir = heir;
        charge(stacks, heir, run_ns, run_j);
        run_ns = run_j = heir = 0;
    }
}

static void thin(wp_node_stacks *stacks)
{
    double all_ns = 0;
    size_t timed = 0;
    for (uint32_t i = 1; i <= stacks->frames.count; i++) {
        frame_at(stacks, i)->heir = i;
        all_ns += frame_at(stacks, i)->time_ns;
        timed += frame_at(stacks, i)->time_ns > 0;
    }
    for (int kind = 0; timed > TIMED_FRAMES_KEPT && kind < WP_TIME_KINDS; kind++)
        thin_kind(stacks, kind, all_ns / TIMED_FRAMES_KEPT);
}

static void write_frames(wp_node_stacks *stacks, wp_writer *writer)
{
    for (size_t i = 0; i < stacks->modules.count; i++)
        wp_write(writer, &(wp_record){WP_RECORD_MODULE, .module = stacks->modules.items[i]});
    for (uint32_t i = (uint32_t)stacks->frames.count; i > 0; i--) {
        node_frame *frame = frame_at(stacks, i);
        frame->number |= frame->time_ns > 0;
        if (frame->number && frame->caller)
            frame_at(stacks, frame->caller)->number = true;
    }
    for (uint32_t i = 1, written = 0; i <= stacks->frames.count; i++) {
        node_frame *frame = frame_at(stacks, i);
        if (!frame->number)
            continue;
        frame->number = ++written;
        wp_frame_record record = {frame->caller ? frame_at(stacks, frame->caller)->number : 0,
                                  frame->module,
                                  (int64_t)frame->address,
                                  frame->kind,
                                  llround(frame->time_ns),
                                  llround(1e6 * frame->joules)};
        wp_write(writer, &(wp_record){WP_RECORD_FRAME, .frame = record});
    }
}

static void write_ticks(const wp_node_stacks *stacks, wp_writer *writer, added_rank *added)
{
    for (uint32_t *frame = added->frames + 1; frame <= added->frames + added->frame_count; frame++)
        *frame = frame_at(stacks, frame_at(stacks, *frame)->heir)->number;
    wp_write_ticks(writer, &(wp_tick_source){added->rank.segment, added->rank.ledger, added->frames,
                                             added->frame_count, &added->fit});
}

void wp_node_stacks_write(wp_node_stacks *stacks, wp_writer *writer)
{
    if (stacks->is_exhausted) {
        wp_write_note(writer, "There was no memory to save the samples of stacks.");
    } else {
        thin(stacks);
        write_frames(stacks, writer);
    }
    for (size_t i = 0; i < stacks->ranks.count; i++) {
        if (!stacks->is_exhausted && stacks->ranks.items[i].rank.ledger)
            write_ticks(stacks, writer, &stacks->ranks.items[i]);
        free(stacks->ranks.items[i].frames);
    }
    WP_PAGED_RELEASE(stacks->frames);
    free(stacks->modules.items);
    free(stacks->ranks.items);
    wp_pages_give_back(stacks->index, stacks->index_size * sizeof *stacks->index);
    wp_map_clear(&stacks->module_numbers, NULL);
}
