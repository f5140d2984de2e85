#include "compat/mpitrace/files.h"

#include "base/files.h"
#include "base/scoped.h"
#include "base/text.h"
#include "compat/mpitrace/settings.h"
#include "job/transfer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { COPY_LIMIT = 10000 };

static const struct {
    const char *before_id, *after_id;
    bool has_rank;
} forms[] = {[WP_FILE_PROFILE] = {"mpi_profile.", ".", true},
             [WP_FILE_PATTERN] = {"pattern.", ".", true},
             [WP_FILE_MATRIX] = {"send_bytes.sparse.", ""},
             [WP_FILE_EVENTS] = {"", ".trc"}};

static struct {
    const wp_group *world;
    const char *directory;
    char id[48];
    char profile_path[PATH_MAX]; /* empty until this rank has written one */
    wp_error failure;
} files;

static void choose_id(bool with_time)
{
    static const char *const variables[] = {"SLURM_JOBID", "PBS_JOBID", "LSB_JOBID",
                                            "COBALT_JOBID"};
    int length = 0;
    for (size_t i = 0; i < WP_COUNT_OF(variables) && !length; i++) {
        /* PBS adds its server's name, and an array's index. */
        const char *text = getenv(variables[i]);
        if (text)
            length = snprintf(files.id, sizeof files.id, "%.*s",
                              (int)WP_MIN(strspn(text, "0123456789"), 20), text);
    }
    if (!length)
        length = snprintf(files.id, sizeof files.id, "%d", getpid());
    struct tm local;
    if (with_time && localtime_r(&(time_t){time(NULL)}, &local))
        strftime(files.id + length, sizeof files.id - (size_t)length, ".%m%d%H%M%S", &local);
}

static bool is_of_this_id(const char *name)
{
    for (size_t kind = 0; kind < WP_COUNT_OF(forms); kind++) {
        char stem[96];
        size_t length = (size_t)snprintf(stem, sizeof stem, "%s%s%s", forms[kind].before_id,
                                         files.id, forms[kind].after_id);
        if (strncmp(name, stem, length) != 0)
            continue;
        size_t digits = strspn(name + length, "0123456789");
        if (!name[length + digits] && (digits > 0) == forms[kind].has_rank)
            return true;
    }
    return false;
}

static bool make_attic(int folder, char attic[PATH_MAX])
{
    for (int number = 1; number < COPY_LIMIT; number++) {
        wp_path(attic, "mpitrace.%s.earlier.%d", files.id, number);
        if (mkdirat(folder, attic, 0777) == 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* A batch job's steps share its id, and a script expects the latest under the usual names. */
static void move_earlier_files(void)
{
    DIR *listing = opendir(files.directory);
    if (!listing)
        return;
    char attic[PATH_MAX] = "", target[PATH_MAX];
    bool moved = false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!is_of_this_id(entry->d_name))
            continue;
        if (!*attic && !make_attic(dirfd(listing), attic))
            break;
        moved |= wp_path(target, "%s/%s", attic, entry->d_name) &&
                 renameat(dirfd(listing), entry->d_name, dirfd(listing), target) == 0;
    }
    closedir(listing);
    if (moved)
        wp_warn("the files of an earlier run with job id %s are now in %.400s/%.100s", files.id,
                files.directory, attic);
}

void wp_mpitrace_files_start(const wp_job *job)
{
    const wp_mpitrace_settings *settings = &wp_mpitrace;
    files.world = &job->world;
    files.directory = *settings->directory ? settings->directory : ".";
    if (job->world.rank == 0) {
        choose_id(settings->add_timestamp);
        move_earlier_files();
    }
    job->world.ops->broadcast(&job->world, files.id, sizeof files.id);
}

static void note_failure(const char *path)
{
    if (!*files.failure.text)
        wp_fail(&files.failure, "cannot write %.900s: %s", path, strerror(errno));
}

/* Gives a descriptor, or -1. A name that is taken after all gets a suffix. */
static int create(wp_mpitrace_file kind, char path[PATH_MAX])
{
    char rank[16] = "", suffix[24] = "";
    if (forms[kind].has_rank)
        snprintf(rank, sizeof rank, "%d", files.world->rank);
    wp_make_directories(files.directory);
    for (int copy = 2; copy < COPY_LIMIT; copy++) {
        if (!wp_path(path, "%s/%s%s%s%s%s", files.directory, forms[kind].before_id, files.id,
                     forms[kind].after_id, rank, suffix))
            break;
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0)
            return descriptor;
        if (errno != EEXIST)
            break;
        snprintf(suffix, sizeof suffix, "-run%d", copy);
    }
    note_failure(path);
    return -1;
}

/* A part of a file would pass for all of it. */
static bool close_or_remove(int descriptor, const char *path, bool written)
{
    if (!written)
        note_failure(path);
    if (close(descriptor) == 0 && written)
        return true;
    note_failure(path);
    unlink(path);
    return false;
}

static void save(wp_mpitrace_file kind, const char *text, size_t size)
{
    if (kind == WP_FILE_PROFILE && *files.profile_path) {
        if (!wp_replace_file(files.profile_path, text, size))
            note_failure(files.profile_path);
        return;
    }
    char path[PATH_MAX];
    int descriptor = create(kind, path);
    if (descriptor >= 0 &&
        close_or_remove(descriptor, path, wp_write_all(descriptor, text, size)) &&
        kind == WP_FILE_PROFILE && !wp_absolute_path(files.profile_path, path))
        *files.profile_path = '\0';
}

void wp_mpitrace_save_text(wp_mpitrace_file kind, void (*print)(FILE *, const void *),
                           const void *context)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream) {
        WP_PLAIN_LOCALE;
        print(stream, context);
    }
    if (stream && fclose(stream) == 0)
        save(kind, text, size);
    else
        note_failure(files.directory);
    free(text);
}

/* Takes nothing once a write has failed. */
typedef struct {
    int descriptor;
    bool written;
} joined_file;

static bool append(void *context, const void *piece, size_t size)
{
    joined_file *file = context;
    if (file->written && !(file->written = wp_write_all(file->descriptor, piece, size)))
        note_failure(files.directory);
    return file->written;
}

void wp_mpitrace_save_joined(wp_mpitrace_file kind, int first, int last, const void *head,
                             size_t head_size, const void *data, size_t size)
{
    int own = files.world->rank;
    if (own != 0) {
        if (first <= own && own <= last)
            wp_send_bytes(files.world, 0, data, size);
        return;
    }
    char path[PATH_MAX];
    int descriptor = create(kind, path);
    bool written = descriptor >= 0 && wp_write_all(descriptor, head, head_size) &&
                   (first > 0 || wp_write_all(descriptor, data, size));
    if (!written)
        note_failure(path);
    joined_file file = {descriptor, written};
    for (int rank = WP_MAX(first, 1); rank <= last; rank++)
        wp_receive_file(files.world, rank, append, &file);
    if (descriptor >= 0 && close_or_remove(descriptor, path, file.written))
        wp_warn("wrote %s %.900s", kind == WP_FILE_EVENTS ? "trace file:" : "file", path);
}

void wp_mpitrace_files_finish(void)
{
    if (wp_group_first(files.world, *files.failure.text) == files.world->rank)
        wp_warn("%s", files.failure.text);
}
