#include "cli/supervision/step_tasks.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/supervision/programs.h"
#include "cli/supervision/reservation.h"
#include "format/results/reader.h"
#include "launch/launcher.h"
#include "os/limits.h"
#include "os/run_reason.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* This only spares its ranks a process each. A job that starts all the same measures itself. */
static bool will_start_mpi(char *const *command)
{
    bool can_meet = getenv("PMI_RANK") || getenv("PMIX_RANK") || getenv("PALS_RANKID");
    return can_meet && wp_command_links_mpi(command);
}

/* A shell of `srun --pty` is one of the step's tasks, but what is typed into it is not. */
bool wp_step_measures_tasks(char *const *command)
{
    return wp_launch_is_srun_task() && wp_launch_is_one_of_several() && !getenv("SLURM_PTY_PORT") &&
           !wp_is_launcher(command[0]) && !wp_processes_are_scarce() && !will_start_mpi(command);
}

static uint32_t mark_of_step(void)
{
    static const char *const names[] = {"SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_STEP_ID",
                                        "SLURM_RESTART_COUNT"};
    uint64_t hash = WP_HASH_SEED;
    for (size_t i = 0; i < WP_COUNT_OF(names); i++) {
        const char *text = getenv(names[i]);
        hash = wp_hash_bytes(hash, text, text ? strlen(text) + 1 : 0);
    }
    return (uint32_t)wp_hash_word(hash, 0);
}

/* A running task holds a lock on one byte of /dev/null, which no crash can leave behind. */
static struct flock byte_of(const wp_step_task *task, int local_rank, short kind)
{
    return (struct flock){.l_type = kind, .l_start = task->first_byte + local_rank, .l_len = 1};
}

void wp_step_task_begin(wp_step_task *task, const char *directory)
{
    wp_launch launch = wp_launch_from_environment();
    *task = (wp_step_task){launch.rank, launch.size, .local_rank = launch.local_rank,
                           .local_size = launch.local_size,
                           .siblings = WP_MAX(launch.local_size - 1, 0)};
    wp_directory_join_run(mark_of_step());
    wp_copy_text(task->directory.path, sizeof task->directory.path, directory);
    task->directory.run_id = wp_directory_outside_run_id();
    if (wp_path(task->own_directory, "%s/task-%d", directory, task->rank))
        setenv(WP_TASK_OUTPUT_VARIABLE, task->own_directory, true);
    /* Several of Slurm's nodes can have one kernel. */
    uint64_t node =
        wp_hash_word(task->directory.run_id, (uint64_t)wp_launch_number("SLURM_NODEID"));
    task->first_byte = (int64_t)(node >> 2);
    /* A standard stream that the caller has closed must stay closed. */
    int device = open("/dev/null", O_RDONLY | O_CLOEXEC);
    task->presence = fcntl(device, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(device);
    struct flock own = byte_of(task, task->local_rank, F_RDLCK);
    fcntl(task->presence, F_OFD_SETLK, &own);
}

int wp_step_task_siblings(wp_step_task *task)
{
    int before = task->siblings;
    task->siblings = 0;
    for (int other = 0; other < task->local_size; other++) {
        struct flock query = byte_of(task, other, F_WRLCK);
        task->siblings +=
            other != task->local_rank &&
            (fcntl(task->presence, F_OFD_GETLK, &query) != 0 || query.l_type != F_UNLCK);
    }
    return WP_MAX(before, task->siblings);
}

bool wp_step_task_end(wp_step_task *task)
{
    close(task->presence);
    rmdir(task->own_directory);
    /* A program in a container may have been unable to tell. */
    bool has_mpi;
    wp_directory_ranks(task->directory.path, &has_mpi);
    return !has_mpi && !wp_run_count(WP_RUN_MPI_JOB);
}

/* It starts at the next task, so that most of them stop after a few looks. */
static bool have_all_saved(const wp_step_task *task)
{
    char path[PATH_MAX];
    for (int i = 1; i < task->size; i++)
        if (!wp_directory_node_path(path, task->directory.path,
                                    ((int64_t)task->rank + i) % task->size) ||
            access(path, F_OK) != 0)
            return false;
    return true;
}

static bool mark_finished(void *directory, const wp_record *record, wp_error *error)
{
    wp_run_record run = record->run;
    run.finished = true;
    return record->kind != WP_RECORD_RUN || wp_directory_save_manifest(directory, &run, error);
}

/* Tasks may run different commands. The manifest has the first task's, whichever ends last. */
bool wp_step_task_save(wp_step_task *task, const wp_writer *file, wp_run_record *run,
                       wp_error *error)
{
    const wp_directory *directory = &task->directory;
    /* A task that the centre has left to its user removes it while it is empty. */
    wp_make_directories(directory->path);
    if (!wp_directory_share(directory, run, error) ||
        (task->rank == 0 && !wp_directory_save_manifest(directory, run, error)) ||
        !wp_directory_save_node(directory, task->rank, file->data, file->size, false, error))
        return false;
    task->was_last = have_all_saved(task) && wp_reservation_end(directory->path);
    char path[PATH_MAX];
    return !task->was_last || (wp_directory_manifest_path(path, directory->path) &&
                               wp_read_results_file(path, &task->directory.run_id, mark_finished,
                                                    &task->directory, error));
}
