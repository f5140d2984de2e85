/*
 * The MPI's header, as a back end and the generator see it. Open MPI 4 and 5 are both libmpi.so.40,
 * so a back end that is built from either header has to wrap the calls of both. What a library
 * lacks is never called.
 */
#pragma once

#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>

#ifndef MPI_SESSION_NULL
typedef struct ompi_instance_t *MPI_Session;
extern struct ompi_predefined_instance_t ompi_mpi_instance_null;
#define MPI_SESSION_NULL ((MPI_Session)(void *)&ompi_mpi_instance_null)

int MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session);
int MPI_Session_finalize(MPI_Session *session);
int MPI_Comm_create_from_group(MPI_Group group, const char *tag, MPI_Info info,
                               MPI_Errhandler handler, MPI_Comm *made);
int MPI_Intercomm_create_from_groups(MPI_Group local, int local_leader, MPI_Group remote,
                                     int remote_leader, const char *tag, MPI_Info info,
                                     MPI_Errhandler handler, MPI_Comm *made);
int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request);
int MPI_Isendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
                  void *in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
                  MPI_Request *request);
int MPI_Isendrecv_replace(void *buffer, int count, MPI_Datatype type, int to, int out_tag, int from,
                          int in_tag, MPI_Comm comm, MPI_Request *request);
int MPI_Psend_init(const void *buffer, int partitions, MPI_Count count, MPI_Datatype type, int to,
                   int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPI_Precv_init(void *buffer, int partitions, MPI_Count count, MPI_Datatype type, int from,
                   int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request);
int MPI_Pready(int partition, MPI_Request request);
int MPI_Pready_range(int low, int high, MPI_Request request);
int MPI_Pready_list(int length, int partitions[], MPI_Request request);
int MPI_Parrived(MPI_Request request, int partition, int *arrived);

__typeof__(MPI_Session_init) PMPI_Session_init;
__typeof__(MPI_Session_finalize) PMPI_Session_finalize;
__typeof__(MPI_Comm_create_from_group) PMPI_Comm_create_from_group;
int PMPI_Group_from_session_pset(MPI_Session session, const char *name, MPI_Group *group);
#endif

/* Of version 5, these are all that a back end uses and the preloaded library does not define. */
#pragma weak ompi_mpi_instance_null
#pragma weak PMPI_Group_from_session_pset
#endif
