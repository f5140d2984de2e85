/* Says why MPI calls of this process have passed wattpath by, where it could not lead them back. */
#pragma once

#include "base/log.h"

/* In a job whose MPI is measured: whether some module still calls it directly. */
bool wp_find_bypass(wp_error *reason);

/* For calls that come by their PMPI names. */
void wp_note_tool_in_front(void);

/* The start of MPI has been seen, or somebody has said why it is not measured. */
void wp_mpi_is_accounted_for(void);
