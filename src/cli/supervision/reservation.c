#include "cli/supervision/reservation.h"

#include "base/centre.h"
#include "base/files.h"
#include "base/text.h"
#include "format/results/interim.h"
#include "launch/launcher.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "reserved-for"

typedef struct {
    wp_reserver role;
    char launch[512]; /* the same for all its ranks; empty if nothing tells it from another */
    char ending[96];  /* of the names that stand in */
    mode_t mode;
    wp_reservation *taken;
} search;

typedef enum { OURS, HOLDS_RESULTS, RESERVED, UNWRITABLE } outcome;

static const char *variable(const char *name)
{
    return getenv(name) ? getenv(name) : "";
}

/* The ranks of Open MPI's mpirun can be in two steps, and those of MPICH's are in its daemons'. */
static void name_launch(search *looking, const wp_batch_job *job)
{
    const char *launch = wp_launch_is_srun_task() || !getenv("PMIX_NAMESPACE")
                             ? (isdigit(*job->step_id) ? job->step_id : variable("PALS_APID"))
                             : variable("PMIX_NAMESPACE");
    if (*launch)
        snprintf(looking->launch, sizeof looking->launch,
                 "%s job %s, launch %.128s, cluster '%.64s', restart '%.16s'", job->scheduler,
                 job->job_id, launch, variable("SLURM_CLUSTER_NAME"),
                 variable("SLURM_RESTART_COUNT"));
}

/* As Slurm names its own files: 812, 812_3 for a task of an array, and 812.0 for a step. */
static void name_ending(search *looking, const wp_batch_job *job)
{
    bool is_of_array = *job->array_job_id && *job->array_task_id;
    const char *number = is_of_array ? job->array_job_id : job->job_id;
    bool is_step = wp_launch_is_srun_task();
    snprintf(looking->ending, sizeof looking->ending, "%.*s%s%s%s%s",
             (int)WP_MIN(strcspn(number, "[."), 32), number, is_of_array ? "_" : "",
             is_of_array ? job->array_task_id : "", is_step ? "." : "",
             is_step ? job->step_id : "");
    for (char *slash; (slash = strchr(looking->ending, '/'));)
        *slash = '_';
}

/* A task's script can call `wattpath run` several times, and all the calls have one launch. */
static bool has_been_used(const char *path)
{
    char own[PATH_MAX];
    bool has_mpi;
    return wp_directory_ranks(path, &has_mpi) > 1 &&
           (has_mpi || (wp_directory_node_path(own, path, wp_launch_from_environment().rank) &&
                        access(own, F_OK) == 0));
}

static bool is_reserved_for_us(const search *looking, const char *path, const char *file)
{
    char launch[sizeof looking->launch];
    return looking->role != WP_RESERVES_ALONE && wp_await_content(file) &&
           wp_read_text(launch, sizeof launch, "%s", file) &&
           strcmp(launch, looking->launch) == 0 && !has_been_used(path);
}

static bool create(const search *looking, const char *path, const char *file)
{
    char copy[PATH_MAX], text[sizeof looking->launch + 1];
    int length = snprintf(text, sizeof text, "%s\n", *looking->launch ? looking->launch : "a job");
    if (!wp_directory_node_path(copy, path, INT64_MAX) || !wp_path(copy, "%s", path) ||
        !wp_make_directories(dirname(copy)))
        return false;
    bool is_new = looking->taken->is_new = mkdir(path, looking->mode) == 0;
    if (!is_new && errno != EEXIST)
        return false;
    if (wp_create_file(file, text, (size_t)length))
        return true;
    int cause = errno;
    if (is_new && cause != EEXIST)
        rmdir(path);
    errno = cause;
    return false;
}

/* What `create` would give. */
static bool could_create(const char *path, const char *file)
{
    char copy[PATH_MAX], *nearest = copy;
    if (access(file, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    wp_copy_text(copy, sizeof copy, path);
    while (access(nearest, F_OK) != 0 && errno == ENOENT && strcmp(nearest, "/") != 0)
        nearest = dirname(nearest);
    return access(nearest, W_OK | X_OK) == 0;
}

/* errno says why one is unwritable. */
static outcome try_path(const search *looking, const char *path)
{
    char file[PATH_MAX];
    if (!wp_path(file, "%s/" FILE_NAME, path))
        return UNWRITABLE;
    bool holds_results = wp_directory_holds_results(path) || wp_directory_holds_interim(path);
    bool is_free =
        !holds_results && (looking->role == WP_FOLLOWS_RESERVATION ? could_create(path, file)
                                                                   : create(looking, path, file));
    if (!is_free && !holds_results && errno != EEXIST)
        return UNWRITABLE;
    /* Its owner may have saved results and ended the reservation since the first look. */
    if (is_free && looking->role == WP_RESERVES_ALONE && wp_directory_holds_results(path)) {
        unlink(file);
        return HOLDS_RESULTS;
    }
    if (!is_free && !is_reserved_for_us(looking, path, file))
        return holds_results ? HOLDS_RESULTS : RESERVED;
    wp_copy_text(looking->taken->path, sizeof looking->taken->path, path);
    return OURS;
}

/* FOLDER/NAME, then FOLDER/NAME-2 and so on. */
static bool try_folder(const search *looking, const char *folder, const char *name)
{
    char path[PATH_MAX];
    bool fits = folder && *folder == '/' && wp_path(path, "%s/%s", folder[1] ? folder : "", name);
    for (int twin = 2; fits; twin++) {
        outcome found = try_path(looking, path);
        if (found == OURS || found == UNWRITABLE)
            return found == OURS;
        fits = wp_path(path, "%s/%s-%d", folder[1] ? folder : "", name, twin);
    }
    return false;
}

static bool try_other_folders(const search *looking, const wp_batch_job *job, const char *name)
{
    /* A centre's results must not turn up among the user's files. */
    if (wp_serves_centre())
        return false;
    char here[PATH_MAX];
    return try_folder(looking, getcwd(here, sizeof here), name) ||
           try_folder(looking, job->submit_directory, name) ||
           try_folder(looking, getenv("HOME"), name);
}

static bool tell(wp_reservation *taken, bool has_place, const wp_error *obstacle)
{
    if (has_place)
        wp_fail(&taken->warning, "%.500s; the results go to %.480s", obstacle->text, taken->path);
    else
        wp_fail(
            &taken->warning,
            "%.500s, and no other place can be written; the program runs without being measured",
            obstacle->text);
    return has_place;
}

static bool reserve_default(const search *looking, const char *program, const wp_batch_job *job)
{
    char name[NAME_MAX], here[PATH_MAX];
    /* The tasks of a step start in different seconds. */
    wp_directory_default_name(name, program, wp_launch_is_srun_task() ? looking->ending : NULL);
    if (looking->role == WP_FOLLOWS_RESERVATION && !wp_launch_is_srun_task())
        return false;
    if (try_folder(looking, getcwd(here, sizeof here), name))
        return true;
    wp_error obstacle;
    wp_fail(&obstacle, "cannot write results to the working directory: %s", strerror(errno));
    return tell(looking->taken, try_other_folders(looking, job, name), &obstacle);
}

static bool reserve_named(search *looking, const char *wanted, const wp_batch_job *job)
{
    outcome found = try_path(looking, wanted);
    if (found == OURS)
        return true;
    wp_error obstacle;
    if (found == UNWRITABLE)
        wp_fail(&obstacle, "cannot write results to %.400s: %s", wanted, strerror(errno));
    else
        wp_fail(&obstacle, "%.400s %s", wanted,
                found == RESERVED ? "is taken by another run" : "holds the results of another run");
    /* What stands in for a private directory is private too. */
    struct stat status;
    if (stat(wanted, &status) == 0 && S_ISDIR(status.st_mode))
        looking->mode = (status.st_mode | S_IRWXU) & 0777;
    char copy[PATH_MAX], name[NAME_MAX];
    wp_copy_text(copy, sizeof copy, wanted);
    if (!wp_list_holds(". ..", " ", basename(copy)) || !realpath(wanted, copy))
        wp_copy_text(copy, sizeof copy, wanted);
    snprintf(name, sizeof name, "%.128s-%s", basename(copy), looking->ending);
    return tell(looking->taken,
                try_folder(looking, dirname(copy), name) || try_other_folders(looking, job, name),
                &obstacle);
}

bool wp_reserve(wp_reservation *taken, const char *wanted, const char *program,
                const wp_batch_job *job, wp_reserver role)
{
    *taken = (wp_reservation){0};
    search looking = {role, .mode = 0777, .taken = taken};
    name_launch(&looking, job);
    name_ending(&looking, job);
    if (role != WP_RESERVES_ALONE && !*looking.launch)
        return false;
    return *wanted ? reserve_named(&looking, wanted, job) : reserve_default(&looking, program, job);
}

bool wp_reservation_end(const char *directory)
{
    char file[PATH_MAX];
    return wp_path(file, "%s/" FILE_NAME, directory) && unlink(file) == 0;
}
