#include "format/results/directory.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "format/results/reader.h"
#include "format/results/writer.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Holds the upper half of the run id of each job of one `wattpath run`. */
#define MARK_VARIABLE "WATTPATH_RUN_MARK"

static bool cannot_write(wp_error *error, const char *path)
{
    int cause = errno;
    wp_fail(error, "cannot write results to %s: %s", path, strerror(cause));
    errno = cause;
    return false;
}

bool wp_directory_manifest_path(char path[PATH_MAX], const char *directory)
{
    return wp_path(path, "%s/" WP_MANIFEST_NAME, directory);
}

bool wp_directory_node_path(char path[PATH_MAX], const char *directory, int64_t node)
{
    return wp_path(path, "%s/node-%" PRId64 ".wattpath", directory, node);
}

bool wp_directory_places_path(char path[PATH_MAX], const char *directory)
{
    return wp_path(path, "%s/places.wattpath", directory);
}

bool wp_directory_exit_path(char path[PATH_MAX], const char *directory, int64_t node)
{
    return wp_path(path, "%s/exit-%" PRId64 ".wattpath", directory, node);
}

bool wp_directory_command_path(char path[PATH_MAX], const char *directory)
{
    return wp_path(path, "%s/command.wattpath", directory);
}

bool wp_directory_of_job(char path[PATH_MAX], const char *base, int job)
{
    return job == 1 ? wp_path(path, "%s", base) : wp_path(path, "%s/job-%d", base, job);
}

bool wp_first_step_alone(char base[PATH_MAX], const char *name)
{
    char copy[PATH_MAX], other[PATH_MAX];
    return wp_path(copy, "%s", name) && wp_path(other, "%s", name) &&
           strcmp(basename(copy), "job-1") == 0 && access(name, F_OK) != 0 &&
           wp_path(base, "%s", dirname(other)) && wp_directory_holds_results(base);
}

void wp_directory_default_name(char name[NAME_MAX], const char *program, const char *ending)
{
    wp_error shown = wp_without_secrets(program);
    shown.text[strcspn(shown.text, "*")] = '\0';
    const char *slash = strrchr(shown.text, '/');
    char when[32];
    struct tm local;
    strftime(when, sizeof when, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    snprintf(name, NAME_MAX, "wattpath-%.64s-%.100s", slash ? slash + 1 : shown.text,
             ending ? ending : when);
}

bool wp_directory_default(char path[PATH_MAX], const char *program, wp_error *error)
{
    char name[NAME_MAX], stem[PATH_MAX];
    wp_directory_default_name(name, program, NULL);
    if (!wp_absolute_path(stem, name) || !wp_path(path, "%s", stem))
        return cannot_write(error, "the working directory");
    for (int twin = 2; access(path, F_OK) == 0; twin++)
        if (!wp_path(path, "%s-%d", stem, twin))
            return cannot_write(error, stem);
    return true;
}

bool wp_directory_writable(const char *path, wp_error *error)
{
    char copy[PATH_MAX];
    /* The longest name inside it has to fit too. */
    if (!wp_directory_node_path(copy, path, INT64_MAX) || !wp_path(copy, "%s", path))
        return cannot_write(error, path);
    char *nearest = copy;
    struct stat status;
    while (stat(nearest, &status) != 0) {
        if (errno != ENOENT || lstat(nearest, &status) == 0 || strcmp(nearest, ".") == 0)
            return cannot_write(error, path);
        nearest = dirname(nearest);
    }
    /* Only trying tells: access() knows nothing of quotas, and lets root write to /proc. */
    char trial[PATH_MAX];
    if (!wp_path(trial, "%s/.wattpath-XXXXXX", nearest) || !mkdtemp(trial))
        return cannot_write(error, path);
    rmdir(trial);
    return true;
}

bool wp_directory_holds_results(const char *path)
{
    char file[PATH_MAX];
    return (wp_directory_manifest_path(file, path) && access(file, F_OK) == 0) ||
           (wp_directory_node_path(file, path, 0) && access(file, F_OK) == 0);
}

typedef struct {
    int64_t ranks;
    bool has_mpi;
} run_kind;

static bool note_kind(void *kind, const wp_record *record, wp_error *error)
{
    (void)error;
    if (record->kind == WP_RECORD_RUN)
        *(run_kind *)kind = (run_kind){record->run.ranks, *record->run.mpi_library};
    return true;
}

int64_t wp_directory_ranks(const char *path, bool *has_mpi)
{
    char file[PATH_MAX];
    run_kind kind = {0};
    if (wp_directory_manifest_path(file, path))
        wp_read_results_file(file, &(uint64_t){0}, note_kind, &kind, &(wp_error){""});
    *has_mpi = kind.has_mpi;
    return kind.ranks;
}

static uint64_t new_id(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return wp_hash_word(wp_hash_word((uint64_t)getpid() << 40, (uint64_t)now.tv_sec), now.tv_nsec);
}

static uint64_t marked(uint64_t id)
{
    const char *mark = getenv(MARK_VARIABLE);
    return mark ? strtoull(mark, NULL, 16) << 32 | (uint32_t)id : id;
}

void wp_directory_join_run(uint32_t mark)
{
    char text[16];
    snprintf(text, sizeof text, "%" PRIx32, mark);
    setenv(MARK_VARIABLE, text, true);
}

void wp_directory_begin_run(void)
{
    wp_directory_join_run((uint32_t)new_id());
}

uint64_t wp_directory_run_mark(void)
{
    return marked(wp_hash_word((uint64_t)wp_process_id_namespace() << 22, (uint64_t)getpid())) >>
           32;
}

/* Damaged results count, so that their reader says what is wrong. */
bool wp_directory_is_own(const char *path)
{
    char file[PATH_MAX];
    uint64_t id = 0;
    return wp_directory_holds_results(path) &&
           (!wp_directory_manifest_path(file, path) ||
            !wp_read_results_file(file, &id, NULL, NULL, &(wp_error){""}) || id == marked(id));
}

bool wp_directory_has_own_job(const char *base)
{
    char path[PATH_MAX];
    for (int job = 1; wp_directory_of_job(path, base, job) && wp_directory_holds_results(path);
         job++)
        if (wp_directory_is_own(path))
            return true;
    return false;
}

bool wp_write_manifest(const char *path, uint64_t run_id, const wp_run_record *run,
                       bool (*save)(const char *, const void *, size_t))
{
    wp_writer writer;
    wp_writer_begin(&writer, run_id);
    wp_write(&writer, &(wp_record){WP_RECORD_RUN, .run = *run});
    bool saved = wp_writer_finish(&writer) && save(path, writer.data, writer.size);
    int cause = errno;
    free(writer.data);
    errno = cause;
    return saved;
}

static bool write_manifest(const wp_directory *directory, const wp_run_record *run,
                           bool (*save)(const char *, const void *, size_t))
{
    char path[PATH_MAX];
    return wp_directory_manifest_path(path, directory->path) &&
           wp_write_manifest(path, directory->run_id, run, save);
}

bool wp_directory_claim(wp_directory *directory, const char *base, const wp_run_record *run,
                        wp_error *error)
{
    directory->run_id = marked(new_id()) | 1;
    for (int job = 1;; job++) {
        if (!wp_directory_of_job(directory->path, base, job) ||
            !wp_make_directories(directory->path))
            return cannot_write(error, base);
        if (wp_directory_holds_results(directory->path))
            continue;
        if (write_manifest(directory, run, wp_create_file))
            return true;
        if (errno != EEXIST)
            return cannot_write(error, directory->path);
    }
}

bool wp_directory_is_visible(const wp_directory *directory)
{
    char path[PATH_MAX];
    uint64_t run_id = directory->run_id;
    return wp_directory_manifest_path(path, directory->path) &&
           wp_read_results_file(path, &run_id, NULL, NULL, &(wp_error){""});
}

bool wp_await_content(const char *path)
{
    char text[8];
    for (int64_t pause_ns = WP_NS_PER_MS;
         wp_read_text(text, sizeof text, "%s", path) && !*text && pause_ns < 2 * WP_NS_PER_S;
         pause_ns *= 2)
        wp_sleep_ns(pause_ns);
    return wp_read_text(text, sizeof text, "%s", path) && *text;
}

bool wp_directory_share(const wp_directory *directory, const wp_run_record *run, wp_error *error)
{
    if (write_manifest(directory, run, wp_create_file))
        return true;
    if (errno != EEXIST)
        return cannot_write(error, directory->path);
    char path[PATH_MAX];
    uint64_t run_id = 0;
    return (wp_directory_manifest_path(path, directory->path) && wp_await_content(path) &&
            wp_read_results_file(path, &run_id, NULL, NULL, error) &&
            run_id == directory->run_id) ||
           wp_fail(error, "cannot write results to %s: another run has taken it", directory->path);
}

/* Somebody may have removed the directory, and another run may have taken its name since. */
static bool is_still_ours(const wp_directory *directory, wp_error *error)
{
    char path[PATH_MAX];
    if (wp_directory_is_visible(directory))
        return true;
    int descriptor =
        wp_directory_manifest_path(path, directory->path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return cannot_write(error, directory->path);
    close(descriptor);
    return wp_fail(error, "cannot write results to %s: another run has taken it", directory->path);
}

bool wp_directory_save_manifest(const wp_directory *directory, const wp_run_record *run,
                                wp_error *error)
{
    return write_manifest(directory, run, wp_replace_file) || cannot_write(error, directory->path);
}

bool wp_directory_save_node(const wp_directory *directory, int64_t node, const char *data,
                            size_t size, bool durably, wp_error *error)
{
    char path[PATH_MAX];
    return is_still_ours(directory, error) &&
           ((wp_directory_node_path(path, directory->path, node) &&
             (durably ? wp_replace_file_durably : wp_replace_file)(path, data, size)) ||
            cannot_write(error, directory->path));
}

bool wp_directory_save_exit(const wp_directory *directory, int64_t node, const char *data,
                            size_t size)
{
    char path[PATH_MAX];
    return wp_directory_is_visible(directory) &&
           wp_directory_exit_path(path, directory->path, node) && wp_replace_file(path, data, size);
}
