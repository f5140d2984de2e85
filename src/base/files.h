/* File access that is safe inside somebody else's program. Failures leave their cause in errno. */
#pragma once

#include "base/compiler.h"

#include <limits.h>

/* Formats a path; fails with ENAMETOOLONG instead of cutting it short. */
bool wp_path(char path[PATH_MAX], const char *format, ...) WP_PRINTF(2);

/* Reads a small file, such as one of /sys, as a string without its trailing white space. */
bool wp_read_text(char *text, size_t size, const char *path_format, ...) WP_PRINTF(3);

/* Reads a file that holds one whole number. Anything else in it is EINVAL. */
bool wp_read_integer(int64_t *value, const char *path_format, ...) WP_PRINTF(2);

/* Writes everything. A closed pipe or a file-size limit is an error here, never a signal. */
bool wp_write_all(int descriptor, const void *data, size_t size);

/* Writes a file that must not exist yet; EEXIST otherwise. */
bool wp_create_file(const char *path, const void *data, size_t size);

/* Replaces a file so that a reader sees either all of the old or all of the new. */
bool wp_replace_file(const char *path, const void *data, size_t size);
/* That holds even if this host fails. It waits for the disk. */
bool wp_replace_file_durably(const char *path, const void *data, size_t size);

/* Creates a directory and its parents. One that exists already is fine. */
bool wp_make_directories(const char *path);

/* Puts the working directory in front of a relative path. The path need not exist. */
bool wp_absolute_path(char absolute[PATH_MAX], const char *path);
