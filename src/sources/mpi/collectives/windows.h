/* One-sided communication. Only its synchronisation makes ranks wait. */
#pragma once

#include "sources/mpi/collectives/collectives.h"

enum { WP_EVERY_TARGET = -9 };

/* Collective. */
void wp_windows_start(void);

void wp_window_made(wp_call *call, wp_collective *collective, const MPI_Win *handle, int64_t bytes);

/* Begins the collective of MPI_Win_fence. wp_collective_end follows. */
void wp_window_fence(wp_call *call, wp_collective *collective, MPI_Win handle, int assertion);

void wp_window_free_begin(wp_call *call, wp_collective *collective, const MPI_Win *handle);
void wp_window_free_end(wp_call *call, wp_collective *collective);

void wp_window_post(wp_call *call, MPI_Win handle, MPI_Group origins);
void wp_window_started(wp_call *call, MPI_Win handle, MPI_Group targets);
void wp_window_complete_begin(wp_call *call, MPI_Win handle);
void wp_window_complete_end(wp_call *call, MPI_Win handle);
/* `done` is NULL for the form that waits. */
void wp_window_waited(wp_call *call, MPI_Win handle, const int *done);

void wp_window_locked(wp_call *call, MPI_Win handle, int target, bool exclusive);
/* Before the real call. */
void wp_window_unlock(wp_call *call, MPI_Win handle, int target);

void wp_window_accessed(wp_call *call, MPI_Win handle, int target, int64_t count, MPI_Datatype type,
                        bool writes);
