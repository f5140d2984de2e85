/* Programs with MPI sessions. They are measured if they ever bring all ranks together. */
#pragma once

#include <stdbool.h>

/* The program's, or wattpath's own. */
bool wp_sessions_are_open(void);

/* Ends wattpath's own session, if the program no longer uses MPI. Not from inside an MPI call. */
void wp_sessions_release(void);
