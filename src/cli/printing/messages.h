/* What the command says when something is wrong, and how it then ends. */
#pragma once

#include "base/compiler.h"

enum { WP_EXIT_FAILURE = 1, WP_EXIT_REFUSED = 2 };

/* Prints "wattpath: ..." on standard error, safely whatever the text holds. */
void wp_complain(const char *format, ...) WP_PRINTF(1);

/* Says why and exits. */
_Noreturn void wp_refuse(int status, const char *format, ...) WP_PRINTF(2);

/* From now on, a refusal under a launcher ends all ranks, and one rank of each node says why. */
void wp_refuse_for_whole_job(void);

/* The exit status of a command that has printed all it has to standard output. */
int wp_finish_output(void);
