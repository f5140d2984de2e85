#include "format/results/interim.h"

#include "base/files.h"
#include "format/results/reader.h"

#include <inttypes.h>
#include <unistd.h>

static bool manifest_path(char path[PATH_MAX], const char *directory)
{
    return wp_path(path, "%s/" WP_INTERIM_MANIFEST_NAME, directory);
}

bool wp_interim_node_path(char path[PATH_MAX], const char *directory, int64_t node)
{
    return wp_path(path, "%s/node-%" PRId64 ".interim", directory, node);
}

bool wp_directory_holds_interim(const char *directory)
{
    char path[PATH_MAX];
    return manifest_path(path, directory) && access(path, F_OK) == 0;
}

bool wp_manifest_to_read(char path[PATH_MAX], const char *directory, bool *is_interim)
{
    *is_interim = !wp_directory_holds_results(directory) && wp_directory_holds_interim(directory);
    return (*is_interim ? manifest_path : wp_directory_manifest_path)(path, directory);
}

static bool is_of_run(const char *path, const wp_directory *directory)
{
    return wp_read_results_file(path, &(uint64_t){directory->run_id}, NULL, NULL, &(wp_error){""});
}

bool wp_interim_save(const wp_directory *directory, const wp_run_record *run, int64_t node,
                     const wp_writer *file)
{
    char path[PATH_MAX];
    if (!manifest_path(path, directory->path))
        return false;
    bool is_ours = is_of_run(path, directory) ||
                   (wp_make_directories(directory->path) &&
                    (wp_write_manifest(path, directory->run_id, run, wp_create_file) ||
                     (wp_await_content(path) && is_of_run(path, directory))));
    return is_ours && (!file || (wp_interim_node_path(path, directory->path, node) &&
                                 wp_replace_file(path, file->data, file->size)));
}

uint64_t wp_interim_run_id(const char *directory, const wp_skim *skim)
{
    char path[PATH_MAX];
    uint64_t id = 0;
    wp_skim left = skim ? *skim : (wp_skim){0};
    return manifest_path(path, directory) &&
                   wp_skim_results_file(path, skim ? &left : NULL, &id, NULL, NULL, &(wp_error){""})
               ? id
               : 0;
}

void wp_interim_remove(const wp_directory *directory, int64_t node, bool with_manifest)
{
    char path[PATH_MAX];
    if (with_manifest && manifest_path(path, directory->path) && is_of_run(path, directory))
        unlink(path);
    if (wp_interim_node_path(path, directory->path, node) && is_of_run(path, directory))
        unlink(path);
}
