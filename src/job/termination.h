/*
 * On SIGTERM, tells the sources, takes a checkpoint, and then does what the program has chosen for
 * that signal. The program sees only its own choice, as long as it goes through
 * wp_termination_step_aside.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

void wp_termination_watch(bool on);

/*
 * Go around any call that reads or changes what SIGTERM does. If the first gives true, all signals
 * are blocked and the second must follow. Both are safe in a signal handler.
 */
bool wp_termination_step_aside(sigset_t *mask);
void wp_termination_step_back(const sigset_t *mask);
