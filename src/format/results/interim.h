/*
 * Checkpoints of a command that is measured from outside. It may yet start a job, which must find
 * the directory free. So these files have names of their own, and count only where the real ones
 * are missing. Beside a job, the manifest alone says that the command has not ended.
 */
#pragma once

#include "format/results/directory.h"
#include "format/results/reader.h"

#define WP_INTERIM_MANIFEST_NAME "run.interim"

bool wp_interim_node_path(char path[PATH_MAX], const char *directory, int64_t node);

bool wp_directory_holds_interim(const char *directory);

/* The real manifest, unless there is only an interim one. */
bool wp_manifest_to_read(char path[PATH_MAX], const char *directory, bool *is_interim);

/* That of the interim manifest, or 0. `skim` may be NULL. */
uint64_t wp_interim_run_id(const char *directory, const wp_skim *skim);

/*
 * Writes the manifest, unless another task has, and `file` unless that is NULL. False also if the
 * manifest is another run's.
 */
bool wp_interim_save(const wp_directory *directory, const wp_run_record *run, int64_t node,
                     const wp_writer *file);

/* Leaves those of another run alone. */
void wp_interim_remove(const wp_directory *directory, int64_t node, bool with_manifest);
