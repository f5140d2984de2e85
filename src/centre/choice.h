/* What the centre's measurement leaves alone. Each asks this process's environment. */
#pragma once

#include <stdbool.h>

/* The user has opted out, or brings wattpath, Score-P's plugins or an OpenMP tool themselves. */
bool wp_user_declines(void);

/* Whether the command is `wattpath run`, of any installation. */
bool wp_is_wattpath_run(char *const *command);

/* Whether it is the program through which an mpirun starts ranks on another node. */
bool wp_is_mpi_daemon(const char *program);

/* Whether it is an srun that starts a step with a measurement of its own. */
bool wp_starts_step(char *const *command);

/* Whether the program must not have the centre's library, nor pass it on. */
bool wp_is_skipped(const char *program);
