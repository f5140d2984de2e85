/* Starting and ending a job take more stack than some of a program's threads have. */
#pragma once

/* Runs the function on the calling thread, but on another stack if little is left of its own. */
void wp_run_with_stack(void (*function)(void *), void *argument);
