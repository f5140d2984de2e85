#include "centre/prolog/folders.h"

#include "base/files.h"
#include "launch/batch_job.h"
#include "launch/launcher.h"
#include "launch/user.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAMES_TO_TRY = 10 };

static bool check_root(const char *root, uid_t administrator, struct stat *status, wp_error *error)
{
    if (stat(root, status) != 0)
        return wp_fail(error, "cannot use %.900s: %s", root, strerror(errno));
    if (status->st_uid != 0 && status->st_uid != administrator)
        return wp_fail(error, "%.900s belongs neither to root nor to the configuration's owner",
                       root);
    if (status->st_mode & (S_IWGRP | S_IWOTH) && !(status->st_mode & S_ISVTX))
        return wp_fail(error, "%.900s lacks the sticky bit, so users could swap their folders",
                       root);
    return true;
}

/* The user can change the variables, but gets only a folder that is their own. */
static void name_user(char *name, size_t size)
{
    /* Outside a job, as for --check, it is the name that Slurm would give. */
    char own[WP_USER_NAME_SIZE];
    const char *given = getenv("SLURM_JOB_USER");
    if (!given) {
        wp_find_user_name(own);
        given = own;
    }
    if (*given && *given != '.' && strlen(given) < size && !strpbrk(given, "/\n"))
        snprintf(name, size, "%s", given);
    else
        snprintf(name, size, "%u", getuid());
}

/* A root with the setgid bit hands its group on, which is that of the centre's staff. */
static mode_t widest_mode(const struct stat *root)
{
    return root->st_mode & S_ISGID ? 0750 : 0700;
}

static bool is_private(const struct stat *folder, const struct stat *root)
{
    mode_t allowed = folder->st_gid == root->st_gid ? widest_mode(root) : 0700;
    return S_ISDIR(folder->st_mode) && folder->st_uid == getuid() &&
           !(folder->st_mode & 0777 & ~allowed);
}

static bool find_or_make(const char *folder, mode_t mode, struct stat *status)
{
    if (lstat(folder, status) == 0)
        return true;
    /* A later chmod would clear the setgid bit. */
    mode_t mask = umask(0);
    bool exists = mkdir(folder, mode) == 0 || errno == EEXIST;
    umask(mask);
    return exists && lstat(folder, status) == 0;
}

bool wp_user_folder(char folder[PATH_MAX], const char *root, uid_t administrator, wp_error *error)
{
    struct stat of_root, status;
    char user[WP_USER_NAME_SIZE];
    if (!check_root(root, administrator, &of_root, error))
        return false;
    name_user(user, sizeof user);
    for (int twin = 1; twin <= NAMES_TO_TRY; twin++) {
        bool fits = twin == 1 ? wp_path(folder, "%s/%s", root, user)
                              : wp_path(folder, "%s/%s+%d", root, user, twin);
        if (!fits || !find_or_make(folder, widest_mode(&of_root), &status))
            return wp_fail(error, "cannot make %.900s: %s", folder, strerror(errno));
        if (is_private(&status, &of_root))
            return true;
        if (wp_launch_speaks())
            wp_warn("passing over %.900s, which is not a private folder of this user", folder);
    }
    return wp_fail(error, "%.900s has no private folder for this user", root);
}

bool wp_step_directory(char directory[PATH_MAX], const char *folder, wp_error *error)
{
    char step[32] = "batch", restart[32] = "";
    int number = wp_launch_number("SLURM_STEP_ID"),
        restarts = wp_launch_number("SLURM_RESTART_COUNT");
    /* A script that was submitted from within a step has that step's number. */
    wp_batch_job job;
    if (number >= 0 && wp_batch_job_find(&job) && strcmp(job.step_id, "batch") != 0)
        snprintf(step, sizeof step, "%d", number);
    if (restarts > 0)
        snprintf(restart, sizeof restart, "-restart-%d", restarts);
    return wp_path(directory, "%s/%d.%s%s", folder, wp_launch_number("SLURM_JOB_ID"), step,
                   restart) ||
           wp_fail(error, "cannot use %.900s: %s", folder, strerror(errno));
}
