#include "cli/preflight.h"

#include "base/files.h"
#include "base/secrets.h"
#include "cli/command.h"
#include "cli/supervision/programs.h"
#include "filter/filter_file.h"
#include "format/results/interim.h"
#include "launch/launcher.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

/* How much later than rank 0 another rank may start. */
enum { LAUNCH_SPREAD_S = 5 };

void wp_refuse_program(const char *name, int cause)
{
    wp_refuse(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run %.900s: %s",
              wp_without_secrets(name).text, strerror(cause));
}

void wp_check_program(const char *name)
{
    char path[PATH_MAX];
    int cause = wp_find_program(name, path);
    if (cause == ENOENT && !strchr(name, '/'))
        wp_refuse(
            EXIT_NOT_FOUND, "cannot run %.200s: command not found%s", wp_without_secrets(name).text,
            wp_why_not_runnable(name) ? "" : "; for the one in this directory, put ./ in front");
    if (cause)
        wp_refuse_program(name, cause);
}

/* Without MPI_Init to hold it back, rank 0 may have finished before another rank starts. */
static bool may_be_from_this_launch(const char *directory)
{
    char manifest[PATH_MAX];
    struct stat status;
    if (!wp_directory_manifest_path(manifest, directory) || stat(manifest, &status) != 0 ||
        llabs(time(NULL) - status.st_mtime) >= LAUNCH_SPREAD_S)
        return false;
    bool mpi;
    wp_directory_ranks(directory, &mpi);
    return !mpi;
}

bool wp_is_disk_full(int cause)
{
    return cause == ENOSPC || cause == EDQUOT;
}

/*
 * Only rank 0's node has to see the directory. But some launchers leave the other ranks waiting for
 * a rank 0 that has refused, so they join it where they can tell.
 */
static bool must_be_writable_here(const char *directory)
{
    wp_launch launch = wp_launch_from_environment();
    if (launch.rank <= 0 || (launch.size > 0 && launch.local_size == launch.size))
        return true;
    char copy[PATH_MAX];
    const char *parent = wp_path(copy, "%s", directory) ? dirname(copy) : "";
    return access(parent, F_OK) == 0 && access(parent, W_OK) != 0 && errno == EACCES;
}

void wp_check_directory(const char *directory)
{
    char unnamed[PATH_MAX];
    wp_error error;
    const char *path = *directory ? directory : unnamed;
    if ((!*directory && !wp_directory_default(unnamed, "run", &error)) ||
        (must_be_writable_here(path) && !wp_directory_writable(path, &error) &&
         !wp_is_disk_full(errno)))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);
    if (*directory && (wp_directory_holds_results(directory)
                           ? wp_launch_speaks() || !may_be_from_this_launch(directory)
                           : wp_directory_holds_interim(directory)))
        wp_refuse(WP_EXIT_REFUSED,
                  "%.900s holds the results of an earlier run; remove it, or name another with -o",
                  directory);
}

void wp_check_filter_file(const char *path)
{
    struct stat status;
    if (!*path)
        return;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        wp_refuse(WP_EXIT_REFUSED,
                  "%.900s is not a regular file; each process has to read the filter file", path);
    wp_filter_file filter;
    wp_error error;
    if (!wp_filter_file_read(&filter, path, &error))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);
    wp_filter_file_release(&filter);
}
