/* Collective I/O. Its calls are loose: whether they hold ranks back is up to the MPI. */
#pragma once

#include "sources/mpi/collectives/collectives.h"

#define WP_FILE_COLLECTIVE(members)                                                                \
    wp_collective collective;                                                                      \
    wp_loose_begin(call, &collective, members)

void wp_file_opened(wp_call *call, wp_collective *collective, const MPI_File *file);

/* NULL if the file is unknown. */
wp_comm *wp_file_members(MPI_File file);

/* The same, and forgets the handle, which another thread may be given at once. */
wp_comm *wp_file_closing(const MPI_File *file);
void wp_file_closed(wp_call *call, wp_collective *collective);
