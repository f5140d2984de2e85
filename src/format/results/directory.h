/* A results directory: one manifest, and one file for each node. */
#pragma once

#include "base/log.h"
#include "format/results/writer.h"

#include <limits.h>

#define WP_MANIFEST_NAME "run.wattpath"

/* Holds the results directory of the `wattpath run` that a process descends from. */
#define WP_OUTER_RUN_VARIABLE "WATTPATH_OUTER_RUN"
/* Set by `wattpath run`: where a job of one process goes, in a step whose tasks are measured. */
#define WP_TASK_OUTPUT_VARIABLE "WATTPATH_TASK_OUTPUT"
/* Set by `wattpath run` in a launch that has no directory: nothing is measured. */
#define WP_NO_OUTPUT_VARIABLE "WATTPATH_NO_OUTPUT"

/* Plain data, so that rank 0 can hand it to the others. */
typedef struct {
    char path[PATH_MAX];
    uint64_t run_id;
} wp_directory;

/* wattpath-PROGRAM-ENDING, or without an ending wattpath-PROGRAM-DATE-TIME. */
void wp_directory_default_name(char name[NAME_MAX], const char *program, const char *ending);

/* An unused name, wattpath-PROGRAM-DATE-TIME, in the working directory. Creates nothing. */
bool wp_directory_default(char path[PATH_MAX], const char *program, wp_error *error);

/* Whether results could be written there, parents made as needed; errno says why not. */
bool wp_directory_writable(const char *path, wp_error *error);

bool wp_directory_holds_results(const char *path);

/* How many ranks the run in it has, or 0, and whether they have had MPI. */
int64_t wp_directory_ranks(const char *path, bool *has_mpi);

/* Marks the results of this process and its descendants: another run may use the same directory. */
void wp_directory_begin_run(void);
/* The same, with a mark that other processes take too. */
void wp_directory_join_run(uint32_t mark);
/* That mark, as the upper half of each of its run ids; without one, a number of this process. */
uint64_t wp_directory_run_mark(void);
/* The id that a step's tasks share, and that interim files have. */
static inline uint64_t wp_directory_outside_run_id(void)
{
    return wp_directory_run_mark() << 32 | 3;
}
bool wp_directory_is_own(const char *path);
bool wp_directory_has_own_job(const char *base);

/* Where the `job`th MPI job of one command goes: `base` itself, then base/job-2 and so on. */
bool wp_directory_of_job(char path[PATH_MAX], const char *base, int job);

/* Whether `name` is BASE/job-1, which stands for the first of them alone. Gives BASE then. */
bool wp_first_step_alone(char base[PATH_MAX], const char *name);

/* Takes the first of those that holds no results, by writing the manifest of a new run into it. */
bool wp_directory_claim(wp_directory *directory, const char *base, const wp_run_record *run,
                        wp_error *error);

/* For a small file that another process may just have created, and not yet written. */
bool wp_await_content(const char *path);

/* Writes the manifest for `directory`, unless another process has. False if it is another run's. */
bool wp_directory_share(const wp_directory *directory, const wp_run_record *run, wp_error *error);

/* Whether this host sees the run's manifest, and so shares the directory with rank 0. */
bool wp_directory_is_visible(const wp_directory *directory);

/* `save` is one of base/files.h, and leaves errno. */
bool wp_write_manifest(const char *path, uint64_t run_id, const wp_run_record *run,
                       bool (*save)(const char *, const void *, size_t));

bool wp_directory_save_manifest(const wp_directory *directory, const wp_run_record *run,
                                wp_error *error);
bool wp_directory_save_node(const wp_directory *directory, int64_t node, const char *data,
                            size_t size, bool durably, wp_error *error);

bool wp_directory_save_exit(const wp_directory *directory, int64_t node, const char *data,
                            size_t size);

bool wp_directory_manifest_path(char path[PATH_MAX], const char *directory);
bool wp_directory_node_path(char path[PATH_MAX], const char *directory, int64_t node);
bool wp_directory_places_path(char path[PATH_MAX], const char *directory);
bool wp_directory_exit_path(char path[PATH_MAX], const char *directory, int64_t node);
bool wp_directory_command_path(char path[PATH_MAX], const char *directory);
