/* What `wattpath run` checks before the program starts. Each check refuses, or returns. */
#pragma once

#include <stdbool.h>

void wp_check_program(const char *name);

/* Refuses with the status that a shell has for that errno value. */
_Noreturn void wp_refuse_program(const char *name, int cause);

/* That it can be written, and holds no results. An empty name is the default directory. */
void wp_check_directory(const char *directory);

/* Refuses one that cannot be read or parsed. An empty path is none. */
void wp_check_filter_file(const char *path);

/* That is no mistake in the command, and so must not cost the job. */
bool wp_is_disk_full(int cause);
