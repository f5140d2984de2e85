/* The job's groups, on communicators of wattpath's own. */
#pragma once

#include "adapters/mpi/state.h"

/* Collective. Takes over `world`, and fills in wp_mpi's world and wp_this_job's groups. */
void wp_groups_open(MPI_Comm world);
void wp_groups_close(void);

/*
 * Collective. Every member gets the segment that rank 0 has made, or none does: also if one is not
 * `ready`. The other ranks pass NULL.
 */
wp_segment *wp_group_share(const wp_group *group, wp_segment *made, bool ready);
