#include "output/otf2/otf2.h"

#include "output/otf2/archive.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* A group's definition has to fit one chunk, at up to 9 bytes for each member. */
enum { CHUNK_BYTES = 256 << 10, MEMBER_BYTES = 10, RANK_LIMIT = 400000, THREAD_LIMIT = 1600000 };

static wp_error fault;

static OTF2_ErrorCode note_fault(void *context, const char *file, uint64_t line,
                                 const char *function, OTF2_ErrorCode code, const char *format,
                                 va_list arguments)
{
    (void)context, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (!*fault.text && code > OTF2_SUCCESS)
        wp_fail(&fault, "%s", OTF2_Error_GetDescription(code));
    return code;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_last)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_FLUSH;
}

/* A writer that is refused a second chunk writes out its first. */
static void *take_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **held,
                        uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *held ? NULL : (*held = malloc(size));
}

static void free_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **held,
                       bool is_last)
{
    (void)context, (void)type, (void)location, (void)is_last;
    free(*held);
    *held = NULL;
}

static bool visit(void *self, const wp_traced *record, wp_error *error)
{
    return (wp_otf2_add_event(self, record) && !*fault.text) || wp_fail(error, "out of memory");
}

static bool open_archive(wp_otf2_export *self, const char *directory, wp_error *error)
{
    static const OTF2_FlushCallbacks flushing = {always_flush};
    static const OTF2_MemoryCallbacks memory = {take_chunk, free_chunk};
    uint64_t ranks = (uint64_t)self->survey.reading.ranks,
             threads = self->survey.teams.locations.count;
    if (ranks > RANK_LIMIT || threads > THREAD_LIMIT)
        return wp_fail(error, "OTF2 takes at most %d ranks and %d OpenMP threads here", RANK_LIMIT,
                       THREAD_LIMIT);
    self->archive = OTF2_Archive_Open(directory, "traces", OTF2_FILEMODE_WRITE, CHUNK_BYTES,
                                      WP_MAX(MEMBER_BYTES * WP_MAX(ranks, threads), CHUNK_BYTES),
                                      OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (!self->archive)
        return wp_fail(error, "out of memory");
    OTF2_Archive_SetFlushCallbacks(self->archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(self->archive, &memory, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(self->archive);
    OTF2_Archive_SetCreator(self->archive, "wattpath " WP_VERSION);
    OTF2_Archive_OpenEvtFiles(self->archive);
    return true;
}

static bool write_archive(wp_otf2_export *self, wp_trace_reading *reading, wp_error *error)
{
    reading->order = WP_TRACE_BY_THREAD;
    reading->pass = 1;
    reading->visit = visit;
    reading->context = self;
    return wp_read_trace(reading, error) &&
           ((wp_otf2_end_events(self) && wp_otf2_define(self)) || wp_fail(error, "out of memory"));
}

static void release(wp_otf2_export *self)
{
    if (self->archive)
        OTF2_Archive_Close(self->archive);
    for (size_t i = 0; i < self->locations.count; i++)
        free(self->locations.items[i]->visits.items);
    wp_map_clear(&self->locations_by_id, free);
    wp_survey_release(&self->survey);
    wp_otf2_regions_release(&self->regions);
    wp_labels_release(&self->strings);
    wp_labels_release(&self->nodes);
    free(self->locations.items);
    free(self->node_of_rank.items);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool wp_export_otf2(const char *directory, wp_trace_reading *reading, wp_error *error)
{
    if (mkdir(directory, 0777) != 0)
        return wp_fail(error, "cannot write %s: %s", directory, strerror(errno));
    /* Each metric of a rank has a file open. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    OTF2_Error_RegisterCallback(note_fault, NULL);
    wp_otf2_export self = {.reading = reading};
    bool done = wp_survey_trace(&self.survey, reading, error) &&
                open_archive(&self, directory, error) && write_archive(&self, reading, error);
    release(&self);
    if (*fault.text)
        done = wp_fail(error, "cannot write %s: %.200s", directory, fault.text);
    if (!done)
        nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return done;
}
