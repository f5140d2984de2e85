#include "output/html/timeline_reading.h"

#include "analysis/naming/trace_guide.h"
#include "analysis/parts/lists.h"
#include "base/hash.h"
#include "format/trace/reader.h"

enum { RANK_LIMIT = 128, THREAD_LIMIT = 512, LABEL_LIMIT = 2000, MARKED_HOTSPOTS = 1000 };

#define NO_THREAD "no thread"

static bool show_rank(wp_timeline *self, int64_t number)
{
    if (wp_map_get(&self->ranks_by_number, (uint64_t)number))
        return true;
    wp_timeline_rank *rank =
        WP_ADD_KEYED(self->ranks, &self->ranks_by_number, (uint64_t)number, sizeof *rank);
    if (rank)
        *rank = (wp_timeline_rank){NULL, (int32_t)number, false, -1, -1, -1};
    return rank;
}

/* Of a large run: evenly spaced ranks, the busiest, the longest, and those that hold the path. */
static bool choose_ranks(wp_timeline *self)
{
    const wp_summary *summary = self->summary;
    const wp_rank_summary *ranks = summary->ranks.items, *busiest = ranks, *longest = ranks;
    int64_t stride = WP_MAX((summary->run.ranks - 1) / RANK_LIMIT,
                            ((int64_t)summary->threads.count - 1) / THREAD_LIMIT) +
                     1;
    bool whole = true;
    for (int64_t number = 0; whole && number < summary->run.ranks; number += stride)
        whole = show_rank(self, number);
    for (size_t i = 0; whole && i < wp_holders_named(&summary->holders); i++)
        whole = show_rank(self, summary->holders.list.items[i].rank);
    for (size_t i = 0; i < summary->ranks.count; i++) {
        busiest = ranks[i].most_useful_ns > busiest->most_useful_ns ? &ranks[i] : busiest;
        longest = wp_rank_span_ns(&ranks[i].record) > wp_rank_span_ns(&longest->record) ? &ranks[i]
                                                                                        : longest;
    }
    whole = whole && (!summary->ranks.count || (show_rank(self, busiest->record.rank) &&
                                                show_rank(self, longest->record.rank)));
    for (size_t i = 0; i < summary->ranks.count; i++) {
        wp_timeline_rank *rank = wp_map_get(&self->ranks_by_number, (uint64_t)ranks[i].record.rank);
        if (rank)
            rank->record = &ranks[i].record;
    }
    return whole;
}

static bool choose_path_marks(wp_timeline *self)
{
    const wp_profile *profile = &self->summary->profile;
    for (size_t i = 0; i < WP_MIN(profile->hotspots.count, MARKED_HOTSPOTS); i++) {
        uint64_t tick = profile->hotspots.items[i]->path_tick;
        if (tick && !wp_map_get(&self->path_marks, tick) &&
            !wp_map_add_new(&self->path_marks, tick, sizeof(wp_timeline_mark)))
            return false;
    }
    return true;
}

/* Once there are many, a new one goes without its place, and then without its name. */
static wp_timeline_label *label_of(wp_timeline *self, const char *text, wp_shown_kind kind,
                                   const wp_place_record *place)
{
    bool is_crowded =
        self->names.list.count >= LABEL_LIMIT && kind != WP_SHOWS_IDLE && kind != WP_SHOWS_NOTHING;
    const wp_label *name = wp_label_of(&self->names, is_crowded ? "other" : text, kind);
    if (!name)
        return NULL;
    uint64_t key = wp_hash_word(name->number, (uintptr_t)place);
    wp_timeline_label *label = wp_map_get(&self->labels_by_key, key);
    if (!label && self->labels.count >= LABEL_LIMIT) {
        place = NULL;
        label = wp_map_get(&self->labels_by_key, key = wp_hash_word(name->number, 0));
    }
    if (!label && (label = WP_ADD_KEYED(self->labels, &self->labels_by_key, key, sizeof *label)))
        *label = (wp_timeline_label){(uint32_t)self->labels.count - 1, name, place};
    return label;
}

static void mark(wp_timeline_mark *longest, const wp_timeline_row *row,
                 const wp_timeline_span *span)
{
    if (!longest->row ||
        span->end_ns - span->begin_ns > longest->span.end_ns - longest->span.begin_ns)
        *longest = (wp_timeline_mark){row, *span};
}

static wp_timeline_span between(int64_t begin_ns, int64_t end_ns)
{
    return (wp_timeline_span){begin_ns, end_ns, .to = -1, .from = -1};
}

static bool add(wp_timeline *self, wp_timeline_row *row, wp_timeline_label *label,
                wp_timeline_span span)
{
    if (!label)
        return false;
    row->last_label = span.label = label->number;
    mark(&label->longest, row, &span);
    row->end_ns = WP_MAX(row->end_ns, span.end_ns);
    return wp_timeline_add_span(&self->rows, &row->events, span);
}

/* The report counts a worker as idle before it starts and after it ends. */
static bool add_absence(wp_timeline *self, wp_timeline_row *row, int64_t until_ns)
{
    return until_ns <= row->end_ns ||
           add(self, row,
               row->is_worker ? label_of(self, WP_TRACE_IDLE_NAME, WP_SHOWS_IDLE, NULL)
                              : label_of(self, NO_THREAD, WP_SHOWS_NOTHING, NULL),
               between(row->end_ns, until_ns));
}

static uint64_t thread_key(const wp_traced *record)
{
    return (uint64_t)record->rank << 32 | (uint32_t)record->thread;
}

/* A program may start threads without end, so a thread takes the row of one that has ended.
 */
static wp_timeline_row *find_free_row(const wp_timeline *self, const wp_traced *record,
                                      bool is_worker)
{
    for (size_t i = 0; i < self->rows.list.count; i++) {
        wp_timeline_row *row = self->rows.list.items[i];
        if (row->is_free && row->rank == record->rank && row->is_worker == is_worker &&
            row->end_ns <= record->begin_ns)
            return row;
    }
    return NULL;
}

/* `*found` stays NULL if there is no room. */
static bool begin_thread(wp_timeline *self, const wp_traced *record, wp_timeline_row **found)
{
    bool is_worker = record->kind == WP_TRACE_TEAM_BEGIN && record->team.index > 0;
    wp_timeline_row *row = record->thread ? find_free_row(self, record, is_worker) : NULL;
    if (!row && record->thread && self->rows.list.count >= WP_TIMELINE_ROW_LIMIT)
        return self->lacks_threads = true;
    if (!row &&
        !(row = wp_timeline_add_row(&self->rows, WP_ROW_THREAD, record->rank, record->thread)))
        return false;
    row->is_shared = row->is_free;
    row->is_free = false;
    row->is_worker = is_worker;
    *found = row;
    return wp_map_put(&self->rows_by_thread, thread_key(record), row) &&
           (!record->thread || add_absence(self, row, record->begin_ns));
}

/* The report counts a thread once it uses MPI or OpenMP, and then with the functions before. */
static bool meet_thread(wp_timeline *self, const wp_traced *record, wp_timeline_row **found)
{
    int64_t *first_ns = wp_map_get(&self->uncounted, thread_key(record));
    bool is_function = (record->kind == WP_TRACE_ENTER || record->kind == WP_TRACE_LEAVE) &&
                       record->scope.role == WP_TRACE_FUNCTION;
    if (is_function && record->thread) {
        if (!first_ns &&
            (first_ns = wp_map_add_new(&self->uncounted, thread_key(record), sizeof *first_ns)))
            *first_ns = record->begin_ns;
        return first_ns;
    }
    wp_traced first = *record;
    first.begin_ns = first_ns ? *first_ns : record->begin_ns;
    free(wp_map_remove(&self->uncounted, thread_key(record)));
    return record->kind == WP_TRACE_THREAD_END || begin_thread(self, &first, found);
}

static int32_t with_peer(int32_t known, int32_t more)
{
    return more < 0 || more == known ? known : known == -1 ? more : WP_SEVERAL_PEERS;
}

static void add_message(wp_timeline_span *span, const wp_traced *part)
{
    span->to = with_peer(span->to, part->call.to.world_rank);
    span->from = with_peer(span->from, part->call.from.world_rank);
    span->bytes += part->kind == WP_TRACE_ARRIVED ? part->call.bytes : 0;
}

/* A wait or a start has its peers in the records that follow it. */
static void add_part(wp_timeline *self, wp_timeline_row *row, const wp_traced *part)
{
    wp_timeline_span *last = row->events.count ? &row->events.items[row->events.count - 1] : NULL;
    if (last && last->count == 1 && last->end_ns == part->end_ns)
        add_message(last, part);
    wp_timeline_mark *longest = last ? &self->labels.items[row->last_label]->longest : NULL;
    if (longest && longest->row == row && longest->span.end_ns == part->end_ns)
        add_message(&longest->span, part);
}

static bool add_call(wp_timeline *self, wp_timeline_row *row, const wp_traced *record)
{
    wp_timeline_span span = between(record->begin_ns, record->end_ns);
    add_message(&span, record);
    span.bytes = record->call.bytes;
    return add(self, row, label_of(self, record->call.name, WP_SHOWS_CALL, record->place), span);
}

static bool add_stretch(wp_timeline *self, wp_timeline_row *row, const wp_traced *record)
{
    wp_timeline_span span = between(record->begin_ns, record->end_ns);
    wp_timeline_mark *wanted = wp_map_get(&self->path_marks, record->tick);
    if (wanted)
        mark(wanted, row, &span);
    return wp_timeline_add_span(&self->rows, &row->path, span);
}

static bool add_to_thread(wp_timeline *self, const wp_traced *record)
{
    wp_timeline_row *row = wp_map_get(&self->rows_by_thread, thread_key(record));
    if (!row && !meet_thread(self, record, &row))
        return false;
    if (!row)
        return true;
    row->end_ns = WP_MAX(row->end_ns, record->end_ns);
    wp_timeline_span span = between(record->begin_ns, record->end_ns);
    switch (record->kind) {
    case WP_TRACE_CALL:
        return add_call(self, row, record);
    case WP_TRACE_SEND_STARTED:
    case WP_TRACE_ARRIVED:
        add_part(self, row, record);
        return true;
    case WP_TRACE_WAIT:
        return add(self, row,
                   label_of(self, record->wait.scope.name,
                            record->wait.scope.role == WP_TRACE_OPENMP_IDLE ? WP_SHOWS_IDLE
                                                                            : WP_SHOWS_WAIT,
                            record->place),
                   span);
    case WP_TRACE_TEAM_BEGIN:
        return record->team.index ||
               add(self, row, label_of(self, WP_TRACE_TEAM_NAME, WP_SHOWS_WAIT, record->place),
                   span);
    case WP_TRACE_STRETCH:
        return add_stretch(self, row, record);
    case WP_TRACE_THREAD_END:
        row->is_free = true;
        wp_map_remove(&self->rows_by_thread, thread_key(record));
        return true;
    default:
        return true;
    }
}

static bool add_marker(wp_timeline *self, wp_timeline_rank *rank, const wp_traced *record)
{
    int64_t stopped_ns = rank->stopped_ns;
    rank->began_ns = rank->began_ns < 0 ? record->end_ns : rank->began_ns;
    rank->known_ns = record->end_ns;
    rank->stopped_ns = record->is_profiled ? -1 : record->end_ns;
    if (stopped_ns < 0)
        return true;
    return (rank->stops ||
            (rank->stops = wp_timeline_add_row(&self->rows, WP_ROW_STOPS, rank->rank, 0))) &&
           add(self, rank->stops, label_of(self, "not profiled", WP_SHOWS_NOTHING, NULL),
               between(stopped_ns, record->end_ns));
}

static bool end_region(wp_timeline *self, wp_timeline_rank *rank, size_t depth, int64_t end_ns)
{
    const wp_label *name = rank->regions[depth].open;
    rank->regions[depth].open = NULL;
    return !name ||
           add(self, rank->regions[depth].row, label_of(self, name->given, WP_SHOWS_REGION, NULL),
               between(rank->regions[depth].since_ns,
                       WP_MAX(end_ns, rank->regions[depth].since_ns)));
}

/* Regions may overlap, so each takes the first of its rank's rows that is free. */
static bool add_region(wp_timeline *self, wp_timeline_rank *rank, const wp_traced *record)
{
    const wp_timeline_label *label = label_of(self, record->scope.name, WP_SHOWS_REGION, NULL);
    if (!label)
        return false;
    bool begins = record->kind == WP_TRACE_ENTER;
    size_t depth = 0;
    while (depth < WP_REGION_ROWS && rank->regions[depth].open != (begins ? NULL : label->name))
        depth++;
    if (!begins)
        return depth == WP_REGION_ROWS || end_region(self, rank, depth, record->end_ns);
    if (depth == WP_REGION_ROWS ||
        (!rank->regions[depth].row && self->rows.list.count >= WP_TIMELINE_ROW_LIMIT))
        return self->lacks_regions = true;
    if (!rank->regions[depth].row &&
        !(rank->regions[depth].row =
              wp_timeline_add_row(&self->rows, WP_ROW_REGIONS, rank->rank, (int32_t)depth)))
        return false;
    rank->regions[depth].open = label->name;
    rank->regions[depth].since_ns = record->end_ns;
    return true;
}

static bool add_record(wp_timeline *self, const wp_traced *record)
{
    if (record->kind == WP_TRACE_SAMPLE && self->first_sample_ns < 0 &&
        record->begin_ns < record->end_ns)
        self->first_sample_ns = record->begin_ns;
    wp_timeline_rank *rank = wp_map_get(&self->ranks_by_number, (uint64_t)record->rank);
    if (!rank || record->thread == WP_TRACE_OF_METRICS)
        return true;
    rank->has_main_thread |= record->thread == 0;
    if (record->thread >= 0)
        return add_to_thread(self, record);
    if (record->kind == WP_TRACE_MARKER)
        return add_marker(self, rank, record);
    return (record->kind != WP_TRACE_ENTER && record->kind != WP_TRACE_LEAVE) ||
           add_region(self, rank, record);
}

static bool visit(void *self, const wp_traced *record, wp_error *error)
{
    return add_record(self, record) || wp_fail(error, "out of memory");
}

/* A main thread that has only computed has no record, and a region may have been left open. */
static bool finish(wp_timeline *self)
{
    bool whole = true;
    for (size_t i = 0; whole && i < self->ranks.count; i++) {
        wp_timeline_rank *rank = self->ranks.items[i];
        wp_traced main_thread = {.rank = rank->rank};
        wp_timeline_row *unused;
        if (rank->began_ns >= 0 && !rank->has_main_thread)
            whole = begin_thread(self, &main_thread, &unused);
        for (size_t depth = 0; whole && depth < WP_REGION_ROWS; depth++)
            whole = end_region(self, rank, depth, rank->known_ns);
    }
    for (size_t i = 0; whole && i < self->rows.list.count; i++) {
        wp_timeline_row *row = self->rows.list.items[i];
        const wp_timeline_rank *rank = wp_map_get(&self->ranks_by_number, (uint64_t)row->rank);
        whole = !row->is_free || add_absence(self, row, rank->known_ns);
    }
    return whole;
}

static wp_summary *noted;

static void note(const char *text)
{
    wp_summary_note(noted, "The trace: %s.", text);
}

bool wp_timeline_read(wp_timeline *self, const char *directory, wp_error *error)
{
    self->first_sample_ns = -1;
    noted = self->summary;
    wp_summary_guide results = wp_guide_from(self->summary);
    wp_trace_reading reading = {directory, note, NULL, visit, self, .guide = &results.guide};
    bool done =
        ((choose_ranks(self) && choose_path_marks(self)) || wp_fail(error, "out of memory")) &&
        wp_read_trace(&reading, error) && (finish(self) || wp_fail(error, "out of memory"));
    wp_guide_release(&results);
    return done;
}

void wp_timeline_release(wp_timeline *self)
{
    wp_timeline_release_rows(&self->rows);
    free(self->ranks.items);
    free(self->labels.items);
    wp_map_clear(&self->ranks_by_number, free);
    wp_map_clear(&self->labels_by_key, free);
    wp_map_clear(&self->path_marks, free);
    wp_map_clear(&self->rows_by_thread, NULL);
    wp_map_clear(&self->uncounted, free);
    wp_labels_release(&self->names);
}
