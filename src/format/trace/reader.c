#include "format/trace/reader.h"

#include "format/results/interim.h"
#include "format/results/reader.h"
#include "format/trace/open_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NODE_LIMIT = 1 << 20, SEARCH_BYTES = 4096 };

/* One way of falling short. A large job has it on many nodes, so only the first is named. */
typedef struct {
    int64_t files;
    char first[sizeof(wp_error)];
} shortfall;

typedef struct {
    wp_trace_reading *reading;
    wp_error *error;
    uint64_t run_id;
    int64_t node_count;
    shortfall missing, unfinished, lost, damaged;
    wp_trace_chunk *chunk; /* with room for its records */

    char path[PATH_MAX];
    int descriptor;
    off_t size, visited_bytes;
    wp_trace_header header;
    wp_chunk_index index;
    wp_open_calls open_calls;
} reader;

static WP_PRINTF(2) void note(shortfall *kind, const char *format, ...)
{
    if (kind->files++)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(kind->first, sizeof kind->first, format, arguments);
    va_end(arguments);
}

static void tell(const wp_trace_reading *reading, const shortfall *kind)
{
    char text[sizeof kind->first + 64];
    snprintf(text, sizeof text, "%s (and likewise on %" PRId64 " more of the nodes)", kind->first,
             kind->files - 1);
    if (kind->files)
        reading->caveat(kind->files > 1 ? text : kind->first);
}

static bool cannot_read(const reader *self)
{
    return wp_fail(self->error, "cannot read %s: %s", self->path, strerror(errno));
}

static bool read_at(const reader *self, void *data, size_t size, off_t offset)
{
    errno = ENODATA;
    return pread(self->descriptor, data, size, offset) == (ssize_t)size || cannot_read(self);
}

static bool is_sane(const wp_trace_header *header)
{
    const wp_trace_clock *clock = &header->clock;
    return header->checksum == wp_trace_header_checksum(header) &&
           wp_trace_time_is_sane(clock->first.node_ns) &&
           wp_trace_time_is_sane(clock->first.trace_ns) &&
           memchr(header->node_name, '\0', sizeof header->node_name) &&
           memchr(header->failure, '\0', sizeof header->failure);
}

static bool read_header(reader *self, int64_t node)
{
    wp_trace_header *header = &self->header;
    if (!read_at(self, header, sizeof *header, 0))
        return false;
    if (memcmp(header->signature, WP_TRACE_SIGNATURE, sizeof header->signature) != 0)
        return wp_fail(self->error, "%s is not a wattpath trace", self->path);
    if (header->version != WP_TRACE_VERSION)
        return wp_fail(self->error, "%s has format %" PRIu64 ", and this wattpath reads format %d",
                       self->path, header->version, WP_TRACE_VERSION);
    if (!is_sane(header))
        return wp_fail(self->error, "%s has a damaged header", self->path);
    if (header->run_id != self->run_id || header->node != node)
        return wp_fail(self->error, "%s belongs to another run or node", self->path);
    return true;
}

/* Loads the chunk at `offset`, if a whole one lies there. False only if the disk fails. */
static bool load_chunk(reader *self, off_t offset, bool *whole)
{
    wp_trace_chunk *chunk = self->chunk;
    off_t room = self->size - offset - (off_t)sizeof *chunk;
    *whole = false;
    if (room < 0)
        return true;
    if (!read_at(self, chunk, sizeof *chunk, offset))
        return false;
    if (memcmp(chunk->mark, WP_TRACE_CHUNK_MARK, sizeof chunk->mark) != 0 ||
        chunk->size > WP_MIN(room, WP_TRACE_CHUNK_LIMIT))
        return true;
    if (!read_at(self, chunk + 1, chunk->size, offset + (off_t)sizeof *chunk))
        return false;
    *whole = chunk->checksum == wp_trace_chunk_checksum(chunk);
    return true;
}

/* A rank that is killed in a write leaves half a chunk, and the others append behind it. */
static bool skip_to_mark(const reader *self, off_t *offset)
{
    char window[SEARCH_BYTES];
    size_t mark_size = sizeof self->chunk->mark;
    for (++*offset; self->size - *offset >= (off_t)mark_size;) {
        size_t size = (size_t)WP_MIN(self->size - *offset, SEARCH_BYTES);
        if (!read_at(self, window, size, *offset))
            return false;
        const char *mark = memmem(window, size, WP_TRACE_CHUNK_MARK, mark_size);
        *offset += mark ? mark - window : (off_t)(size - mark_size + 1);
        if (mark)
            return true;
    }
    *offset = self->size;
    return true;
}

static bool visit_chunk(reader *self, off_t offset)
{
    wp_trace_reading *reading = self->reading;
    reading->at.chunk++;
    wp_chunk_outcome outcome =
        wp_trace_decode(&self->header, self->chunk, reading->guide, wp_open_calls_filter,
                        &self->open_calls, self->error);
    if (outcome == WP_CHUNK_MALFORMED)
        return wp_fail(self->error, "%s has a malformed record in the chunk at byte %lld",
                       self->path, (long long)offset);
    self->visited_bytes += (off_t)sizeof *self->chunk + self->chunk->size;
    double nodes = (double)self->header.node + (double)self->visited_bytes / (double)self->size;
    if (reading->progress)
        reading->progress((reading->pass + nodes / (double)self->node_count) /
                          (reading->pass + 1 + reading->later_passes));
    return outcome == WP_CHUNK_READ;
}

static bool end_open_calls(reader *self, bool wanted)
{
    self->reading->at.chunk++;
    self->reading->at.is_cut = false;
    return wp_open_calls_end(&self->open_calls, wanted, self->error);
}

static bool index_chunk(reader *self, off_t offset)
{
    return wp_chunk_index_add(&self->index, &self->header, self->chunk, offset) ||
           wp_fail(self->error, "out of memory");
}

static bool scan(reader *self, bool (*take)(reader *, off_t), off_t *intact_bytes)
{
    for (off_t offset = sizeof self->header; offset < self->size;) {
        bool whole;
        if (!load_chunk(self, offset, &whole) || (!whole && !skip_to_mark(self, &offset)))
            return false;
        if (!whole)
            continue;
        self->reading->has_holes |= offset > *intact_bytes;
        if (!take(self, offset))
            return false;
        off_t size = (off_t)sizeof *self->chunk + self->chunk->size;
        offset += size;
        *intact_bytes += size;
    }
    return true;
}

static bool visit_entry(reader *self, const wp_chunk_entry *entry, bool ends_early)
{
    if (!read_at(self, self->chunk, sizeof *self->chunk + entry->size, entry->offset))
        return false;
    if (self->chunk->size != entry->size)
        return wp_fail(self->error, "%s has changed while it was read", self->path);
    self->reading->at.earliest_ns = entry->earliest_ns;
    self->reading->at.is_cut = entry->is_last && ends_early;
    return visit_chunk(self, entry->offset) &&
           (!entry->is_last ||
            wp_open_calls_end_thread(&self->open_calls, entry->rank, entry->thread, self->error));
}

static bool visit_index(reader *self, bool ends_early)
{
    wp_chunk_index_sort(&self->index, self->reading->order);
    const wp_chunk_entry *entries = self->index.items;
    for (size_t i = 0, rank_end = 0; i < self->index.count; i++) {
        if (i == rank_end)
            self->reading->at.rank_bytes = 0;
        for (; rank_end < self->index.count && entries[rank_end].rank == entries[i].rank;
             rank_end++)
            self->reading->at.rank_bytes += entries[rank_end].size;
        if (!visit_entry(self, &entries[i], ends_early))
            return false;
    }
    return true;
}

static bool read_chunks(reader *self, off_t *intact_bytes)
{
    const wp_trace_header *header = &self->header;
    self->index.count = 0;
    self->visited_bytes = sizeof *header;
    self->reading->has_requests = header->features & WP_TRACE_FOLLOWS_REQUESTS;
    /* Any other failure ends a process's trace. */
    self->reading->has_holes = strcmp(header->failure, strerror(ENOMEM)) == 0;
    if (self->reading->order == WP_TRACE_AS_WRITTEN)
        return end_open_calls(self, scan(self, visit_chunk, intact_bytes));
    return end_open_calls(self, scan(self, index_chunk, intact_bytes) &&
                                    visit_index(self, !header->finished || *header->failure ||
                                                          *intact_bytes < header->file_bytes));
}

static void judge(reader *self, off_t intact_bytes)
{
    const wp_trace_header *header = &self->header;
    off_t expected_bytes = WP_MAX(self->size, header->finished ? header->file_bytes : 0);
    self->reading->uncertainty_ns =
        WP_MAX(self->reading->uncertainty_ns, header->clock.uncertainty_ns);
    if (!header->finished)
        note(&self->unfinished, "%s is unfinished: its last records may be missing%s", self->path,
             self->node_count > 1 ? ", and the drift of its clock is not corrected" : "");
    if (*header->failure)
        note(&self->lost, "%s lacks at least %" PRId64 " records that could not be written: %s",
             self->path, header->lost_records, header->failure);
    else if (intact_bytes < expected_bytes)
        note(&self->damaged, "%s is cut short or damaged: %lld bytes are left out", self->path,
             (long long)(expected_bytes - intact_bytes));
}

static bool read_open_file(reader *self, int64_t node)
{
    struct stat status;
    if (fstat(self->descriptor, &status) != 0)
        return cannot_read(self);
    if (!S_ISREG(status.st_mode))
        return wp_fail(self->error, "%s is not a wattpath trace", self->path);
    self->size = status.st_size;
    off_t intact_bytes = sizeof self->header;
    if (self->size < intact_bytes) {
        note(&self->damaged, "%s is cut short within its header", self->path);
        return true;
    }
    if (!read_header(self, node) || !read_chunks(self, &intact_bytes))
        return false;
    judge(self, intact_bytes);
    return true;
}

static bool read_node(reader *self, const char *directory, int64_t node)
{
    if (!wp_trace_path(self->path, directory, node))
        return wp_fail(self->error, "cannot read %s: %s", directory, strerror(errno));
    self->descriptor = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0 && errno != ENOENT)
        return cannot_read(self);
    if (self->descriptor < 0) {
        note(&self->missing, "%s is missing", self->path);
        return true;
    }
    bool done = read_open_file(self, node);
    close(self->descriptor);
    return done;
}

static bool take_node_count(void *context, const wp_record *record, wp_error *error)
{
    if (record->kind != WP_RECORD_RUN)
        return true;
    reader *self = context;
    self->node_count = record->run.nodes;
    self->reading->ranks = record->run.ranks;
    return record->run.nodes <= NODE_LIMIT || wp_fail(error, "more than %d nodes", NODE_LIMIT);
}

static bool read_run(reader *self, const char *directory)
{
    if (!wp_manifest_to_read(self->path, directory, &(bool){false}))
        return wp_fail(self->error, "cannot read %s: %s", directory, strerror(errno));
    if (!wp_read_results_file(self->path, &self->run_id, take_node_count, self, self->error))
        return false;
    for (int64_t node = 0; node < self->node_count; node++)
        if (!read_node(self, directory, node))
            return false;
    if (self->missing.files == self->node_count)
        return wp_fail(self->error, "%s holds no trace; 'wattpath run --trace' records one",
                       directory);
    const shortfall *kinds[] = {&self->missing, &self->unfinished, &self->lost, &self->damaged};
    for (size_t i = 0; i < WP_COUNT_OF(kinds); i++)
        tell(self->reading, kinds[i]);
    return true;
}

bool wp_read_trace(wp_trace_reading *reading, wp_error *error)
{
    reader self = {
        .reading = reading, .error = error, .open_calls = {reading->visit, reading->context}};
    reading->uncertainty_ns = 0;
    self.chunk = malloc(sizeof *self.chunk + WP_TRACE_CHUNK_LIMIT);
    bool done = self.chunk ? read_run(&self, reading->directory) : wp_fail(error, "out of memory");
    free(self.chunk);
    free(self.index.items);
    return done;
}
