/* Where mpitrace's files go and what they are called. No file of an earlier run is overwritten. */
#pragma once

#include "job/job.h"

#include <stdio.h>

typedef enum { WP_FILE_PROFILE, WP_FILE_PATTERN, WP_FILE_MATRIX, WP_FILE_EVENTS } wp_mpitrace_file;

/* Collective. Agrees on the job id, and moves aside the files of an earlier run with that id. */
void wp_mpitrace_files_start(const wp_job *job);

/* Saves what `print` prints, in the C locale. A second profile of this run replaces the first. */
void wp_mpitrace_save_text(wp_mpitrace_file kind, void (*print)(FILE *, const void *),
                           const void *context);

/* Collective. Rank 0 writes `head` and then the data of the ranks `first` to `last`, in order. */
void wp_mpitrace_save_joined(wp_mpitrace_file kind, int first, int last, const void *head,
                             size_t head_size, const void *data, size_t size);

/* Collective. If any file could not be written, one rank says why. */
void wp_mpitrace_files_finish(void);
