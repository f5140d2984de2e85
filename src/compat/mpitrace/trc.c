#include "compat/mpitrace/trc.h"

#include "base/clock.h"
#include "code/backtrace.h"
#include "compat/mpitrace/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TRACE_STOP = 100, TRACE_START = 101, FIRST_CAPACITY = 1024 };

typedef struct {
    double begin_s, end_s;
    int32_t rank, routine;
    union {
        struct {
            int32_t source, destination;
        };
        int64_t file_offset;
    };
    int32_t bytes;
    uint32_t callers[2];
    int32_t is_io;
} trc_record;

_Static_assert(sizeof(trc_record) == 48, "the size of a record in the file");

bool wp_trc_is_on;

static struct {
    const wp_mpitrace_plan *plan;
    int rank;
    int64_t origin_ns;
    bool started, muted, ever_started, marked;
    trc_record *records;
    size_t count, capacity;
    int64_t dropped;
} trc;

static void settle(void)
{
    trc.ever_started |= trc.started;
    wp_trc_is_on = trc.started && !trc.muted && trc.plan->first_traced_rank <= trc.rank &&
                   trc.rank <= trc.plan->last_traced_rank;
}

void wp_trc_start(const wp_job *job, const wp_mpitrace_plan *plan, int64_t origin_ns)
{
    trc.plan = plan;
    trc.rank = job->world.rank;
    trc.origin_ns = origin_ns;
    trc.started =
        wp_mpitrace.trace_from_start || (wp_mpitrace_wants_trace() && !wp_mpitrace.trace_markers);
    settle();
}

void wp_trc_control(int level)
{
    if (level == TRACE_START || (level == 1 && wp_mpitrace.trace_markers)) {
        if (!trc.marked) {
            trc.count = 0;
            trc.dropped = 0;
            wp_backtrace_open(&(wp_error){""});
        }
        trc.started = trc.marked = true;
    }
    if (level == TRACE_STOP)
        trc.started = false;
    if (level == 0 || level == 1 || level == TRACE_START)
        trc.muted = level == 0;
    settle();
}

static trc_record *next_record(void)
{
    size_t limit = (size_t)wp_mpitrace.trace_bytes / sizeof(trc_record);
    if (trc.count == trc.capacity && trc.capacity < limit && !trc.dropped) {
        size_t capacity = WP_MIN(WP_MAX(2 * trc.capacity, FIRST_CAPACITY), limit);
        trc_record *records = realloc(trc.records, capacity * sizeof *records);
        if (records) {
            trc.records = records;
            trc.capacity = capacity;
        }
    }
    if (trc.count < trc.capacity)
        return &trc.records[trc.count++];
    trc.dropped++;
    return NULL;
}

static void name_ends(trc_record *record, unsigned traits, const wp_event *event)
{
    if (traits & WP_ROUTINE_IO) {
        record->is_io = 1;
        record->file_offset = event->file_offset;
    } else if (traits & WP_ROUTINE_ONE_SIDED) {
        record->source = WP_NONE;
        record->destination = WP_MAX(event->to.rank, event->from.rank);
    } else {
        /* A call that may complete several receives has no one source. */
        bool has_source = (traits & WP_ROUTINE_SIZED) || event->call == WP_MPI_Wait ||
                          event->call == WP_MPI_Probe || event->call == WP_MPI_Iprobe;
        int32_t source = has_source ? event->from.rank : WP_NONE;
        record->source = traits & WP_ROUTINE_FROM_ROOT ? event->root : source;
        record->destination = traits & WP_ROUTINE_TO_ROOT ? event->root : event->to.rank;
    }
}

void wp_trc_add(int routine, const wp_event *event)
{
    int64_t begin_ns = event->begin_ns - trc.origin_ns;
    const wp_time_window *window = &trc.plan->trace_window;
    if (trc.plan->untraced[routine] || begin_ns < window->begin_ns || begin_ns >= window->end_ns)
        return;
    trc_record *record = next_record();
    if (!record)
        return;
    unsigned traits = wp_routines[routine].traits;
    uint64_t bytes = WP_MIN(wp_routine_bytes(routine, event), INT32_MAX);
    *record = (trc_record){wp_seconds((double)begin_ns),
                           wp_seconds((double)(event->end_ns - trc.origin_ns)), trc.rank, routine,
                           .bytes = traits & WP_ROUTINE_SIZED ? (int32_t)bytes : WP_NONE};
    name_ends(record, traits, event);
    const void *callers[2];
    wp_callers(event->caller, (int)WP_MAX(wp_mpitrace.traceback_level - 1, 0), callers, 2);
    for (int i = 0; i < 2; i++)
        record->callers[i] = callers[i] ? (uint32_t)(uintptr_t)callers[i] : UINT32_MAX;
}

static void tell_dropped(const wp_group *world, int64_t most)
{
    int64_t *counts = world->rank == 0 ? calloc((size_t)world->size, sizeof *counts) : NULL;
    bool has_room = counts != NULL;
    world->ops->broadcast(world, &has_room, sizeof has_room);
    if (has_room)
        world->ops->gather(world, &trc.dropped, counts, sizeof trc.dropped);
    int64_t sum = 0;
    for (int rank = 0; counts && rank < world->size; rank++)
        sum += counts[rank];
    free(counts);
    if (world->rank == 0)
        wp_warn("the trace buffer was full: %" PRId64
                " events were dropped; TRACE_BUFFER_SIZE=%" PRId64 " would hold them",
                WP_MAX(sum, most), wp_mpitrace.trace_bytes + most * (int64_t)sizeof(trc_record));
}

void wp_trc_finish(const wp_group *world)
{
    enum { STARTED, KEPT, DROPPED, FIGURES };
    int64_t most[FIGURES] = {trc.ever_started, (int64_t)trc.count, trc.dropped};
    wp_trc_is_on = false;
    world->ops->maximum(world, most, FIGURES);
    if (most[KEPT])
        wp_mpitrace_save_joined(WP_FILE_EVENTS, trc.plan->first_traced_rank,
                                trc.plan->last_traced_rank, NULL, 0, trc.records,
                                trc.count * sizeof *trc.records);
    else if (world->rank == 0 && most[STARTED])
        wp_warn("there is no .trc file, as no MPI call was made while the trace was on");
    else if (world->rank == 0 && wp_mpitrace.trace_markers)
        wp_warn("there is no .trc file, as the program never called MPI_Pcontrol(1)");
    if (most[DROPPED])
        tell_dropped(world, most[DROPPED]);
    free(trc.records);
    trc.records = NULL;
    trc.count = trc.capacity = 0;
}
