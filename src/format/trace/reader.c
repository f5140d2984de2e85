#include "format/trace/reader.h"

#include "base/map.h"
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
    off_t size;
    wp_trace_header header;
    wp_map places; /* of the ranks, from 1, in the order of their first chunks */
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

static size_t batch_of(reader *self, int32_t rank)
{
    if (!self->reading->ranks_at_once)
        return 0;
    if (!wp_map_get(&self->places, (uint32_t)rank))
        wp_map_put(&self->places, (uint32_t)rank, (void *)(self->places.count + 1));
    size_t place = (size_t)wp_map_get(&self->places, (uint32_t)rank);
    return place ? (place - 1) / self->reading->ranks_at_once : 0;
}

static bool read_batch(reader *self, int64_t node, size_t batch, off_t *intact_bytes)
{
    self->reading->batch++;
    for (off_t offset = sizeof self->header; offset < self->size;) {
        bool whole;
        if (!load_chunk(self, offset, &whole) || (!whole && !skip_to_mark(self, &offset)))
            return false;
        if (!whole)
            continue;
        off_t size = (off_t)sizeof *self->chunk + self->chunk->size;
        if (batch_of(self, self->chunk->rank) != batch) {
            offset += size;
            continue;
        }
        wp_chunk_outcome outcome =
            wp_trace_decode(&self->header, self->chunk, self->reading->guide, wp_open_calls_filter,
                            &self->open_calls, self->error);
        if (outcome == WP_CHUNK_MALFORMED)
            return wp_fail(self->error, "%s has a malformed record in the chunk at byte %lld",
                           self->path, (long long)offset);
        if (outcome == WP_CHUNK_STOPPED)
            return false;
        offset += size;
        *intact_bytes += size;
        if (self->reading->progress)
            self->reading->progress(((double)node + (double)*intact_bytes / (double)self->size) /
                                    (double)self->node_count);
    }
    return true;
}

static bool read_chunks(reader *self, int64_t node, off_t *intact_bytes)
{
    size_t batch = 0;
    bool done;
    do {
        done = read_batch(self, node, batch++, intact_bytes);
        done = wp_open_calls_end(&self->open_calls, done, self->error);
    } while (done && batch * self->reading->ranks_at_once < self->places.count);
    wp_map_clear(&self->places, NULL);
    return done;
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
    if (!read_header(self, node) || !read_chunks(self, node, &intact_bytes))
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
        return wp_fail(self->error,
                       "%s holds no trace; 'wattpath run --trace' records one of an MPI program",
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
    return done;
}
