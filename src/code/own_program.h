/* The programs in lib/wattpath, which run beside a measured one so that it does not notice. */
#pragma once

/*
 * Starts one as an orphan in a session of its own. It sets words[0] for the time of the call.
 * `input` becomes its standard input, unless it is negative. Gives 0, or an errno.
 */
int wp_own_program_start(const char *name, char **words, int input);

/* The first thing that such a program does: it lets go of all that it has of the job's. */
void wp_own_program_begin(void);
