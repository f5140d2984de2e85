/* The calls that start, steer and end a job. They are wrapped by hand, and not counted. */
#pragma once

#include "sources/mpi/interface/declarations.h"

int wp_wrap_MPI_Init(int *count, char ***arguments);
int wp_wrap_MPI_Init_thread(int *count, char ***arguments, int required, int *provided);
int wp_wrap_MPI_Finalize(void);
int wp_wrap_MPI_Abort(MPI_Comm comm, int code);
int wp_wrap_MPI_Pcontrol(int level);
int wp_wrap_MPI_Grequest_start(MPI_Grequest_query_function *query,
                               MPI_Grequest_free_function *release,
                               MPI_Grequest_cancel_function *cancel, void *state,
                               MPI_Request *request);

#ifdef MPI_SESSION_NULL
int wp_wrap_MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session);
int wp_wrap_MPI_Session_finalize(MPI_Session *session);
int wp_wrap_MPI_Comm_create_from_group(MPI_Group group, const char *tag, MPI_Info info,
                                       MPI_Errhandler handler, MPI_Comm *made);
#endif
