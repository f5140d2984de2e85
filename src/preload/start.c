#include "preload/start.h"

#include "job/solo.h"
#include "preload/dummy_mpi.h"
#include "preload/symbols.h"

void wp_start_unless_mpi_will(bool early)
{
    bool has_mpi =
        wp_next_symbol("PMPI_Init") && !wp_is_in_dummy_mpi(wp_next_mpi_symbol("MPI_Init"));
    if (!has_mpi || !wp_is_first_definition("MPI_Init"))
        wp_solo_start(early);
}
