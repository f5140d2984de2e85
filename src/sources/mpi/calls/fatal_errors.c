#include "sources/mpi/calls/fatal_errors.h"

#include "job/lifecycle.h"
#include "sources/mpi/calls/call.h"

#include <unistd.h>

static void end_job(int error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length, kind = MPI_ERR_UNKNOWN;
    PMPI_Error_string(error, text, &length);
    PMPI_Error_class(error, &kind);
    WP_TELL_SOURCES(fatal_error, text);
    wp_job_end(WP_END_ABANDON);
    /* MPICH holds its lock during the handler, and MPI_Abort would find that taken. */
    if (wp_mpi.threaded && wp_is_like_mpich())
        _exit(kind);
    PMPI_Abort(MPI_COMM_WORLD, kind);
}

/* NOLINTBEGIN(cert-dcl50-cpp): MPI dictates the signatures. */
static void on_comm_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    end_job(*error);
}

static void on_window_error(MPI_Win *window, int *error, ...)
{
    (void)window;
    end_job(*error);
}
/* NOLINTEND(cert-dcl50-cpp) */

void wp_watch_comm_errors(MPI_Comm comm)
{
    MPI_Errhandler present, watching;
    if (!wp_source_needs.fatal_errors)
        return;
    PMPI_Comm_get_errhandler(comm, &present);
    if (present == MPI_ERRORS_ARE_FATAL &&
        PMPI_Comm_create_errhandler(on_comm_error, &watching) == MPI_SUCCESS) {
        PMPI_Comm_set_errhandler(comm, watching);
        PMPI_Errhandler_free(&watching);
    }
    PMPI_Errhandler_free(&present);
}

void wp_watch_window_errors(MPI_Win window)
{
    MPI_Errhandler watching;
    if (wp_source_needs.fatal_errors &&
        PMPI_Win_create_errhandler(on_window_error, &watching) == MPI_SUCCESS) {
        PMPI_Win_set_errhandler(window, watching);
        PMPI_Errhandler_free(&watching);
    }
}
