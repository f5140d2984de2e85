/* The calling thread's stack. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In bytes, or 0 if that is not known. Nothing is known to be left on a coroutine's stack. */
size_t wp_stack_size(void);
size_t wp_stack_left(void);

/* The bytes of it from an address up. Safe in a signal handler; 0 before wp_stack_size. */
size_t wp_stack_above(uintptr_t address);

/*
 * Runs the function on the calling thread, but on another stack if little is left of its own.
 * Starting and ending a job take more than some of a program's threads have.
 */
void wp_run_with_stack(void (*function)(void *), void *argument);
