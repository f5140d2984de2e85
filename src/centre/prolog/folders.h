/* Where a step's results go: ROOT/USER/JOB.STEP. */
#pragma once

#include "base/log.h"

#include <limits.h>
#include <sys/types.h>

/*
 * Finds or makes a folder in `root` that no other user can read, fill or replace. `root` must
 * belong to root or to `administrator`.
 */
bool wp_user_folder(char folder[PATH_MAX], const char *root, uid_t administrator, wp_error *error);

/* The name of this task's step in that folder. Creates nothing. */
bool wp_step_directory(char directory[PATH_MAX], const char *folder, wp_error *error);
