#include "library/start.h"

#include "library/dummy_mpi.h"
#include "library/symbols.h"
#include "runtime/solo.h"

void wp_start_unless_mpi_will(bool early)
{
    bool has_mpi =
        wp_next_symbol("PMPI_Init") && !wp_is_in_dummy_mpi(wp_next_mpi_symbol("MPI_Init"));
    if (!has_mpi || !wp_is_first_definition("MPI_Init"))
        wp_solo_start(early);
}
