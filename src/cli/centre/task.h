/* The way back to a task's program, as Slurm would have started it. */
#pragma once

/* Before this process changes its environment or its signals. */
void wp_task_remember(char **command);

/* Returns only if there is no such task, or with errno set. */
void wp_task_run_unmeasured(void);
