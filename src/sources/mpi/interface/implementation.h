/* Whose MPI it is. The header need not tell: several MPIs may share one binary interface. */
#pragma once

#include "sources/mpi/interface/declarations.h"

#include <stdbool.h>
#include <string.h>

/* MPICH itself, and not an MPI that a vendor has made from it. It may be asked before MPI_Init. */
static inline bool wp_is_plain_mpich(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    PMPI_Get_library_version(version, &length);
    return strncmp(version, "MPICH", strlen("MPICH")) == 0;
}

/* MPICH, or an MPI that is made from it. */
static inline bool wp_is_like_mpich(void)
{
#if defined(MPICH)
    return true;
#elif defined(MPI_ABI_VERSION)
    static _Atomic int answer = -1;
    if (answer < 0)
        answer = wp_is_plain_mpich();
    return answer;
#else
    return false;
#endif
}

/* Version 5 or later. */
static inline bool wp_is_open_mpi_5(void)
{
#ifdef OPEN_MPI
    return &ompi_mpi_instance_null != NULL;
#else
    return false;
#endif
}
