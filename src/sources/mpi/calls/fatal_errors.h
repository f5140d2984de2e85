/* Tells the sources of an error that is about to end the job, if one of them wants to know. */
#pragma once

#include <mpi.h>

/* A communicator's handler passes to those that are made from it. */
void wp_watch_comm_errors(MPI_Comm comm);
void wp_watch_window_errors(MPI_Win window);
