/* What an MPI launcher tells a process through its environment, before MPI has started. */
#pragma once

#include <stdbool.h>

/* Each is -1 where no launcher says. */
typedef struct {
    int rank, size;
    int local_rank, local_size;
} wp_launch;

wp_launch wp_launch_from_environment(void);

/* Whether this is the process that speaks for the job: rank 0, or one with no launcher. */
bool wp_launch_speaks(void);

/* Unlike a size above 0, this also holds under the launchers that give no size. */
bool wp_launch_is_rank(void);

/* Whether srun itself has started this rank, and not the daemon of another launcher. */
bool wp_launch_is_srun_task(void);

/* Whether this is a rank, and not known to be the only one. */
bool wp_launch_is_one_of_several(void);

/* For `wattpath run`: tells the command's processes if their launcher is yet to be called. */
void wp_launch_mark_run(void);

/* Whether this is a rank whose launcher runs under `wattpath run`. */
bool wp_launch_is_inside_run(void);

/* A launcher's variable that holds a rank, a size or a descriptor; -1 if it holds none. */
int wp_launch_number(const char *variable);
