#include "library/start.h"

#include "library/symbols.h"
#include "runtime/solo.h"

void wp_start_unless_mpi_will(bool early)
{
    bool has_mpi = wp_next_symbol("PMPI_Init");
    if (!has_mpi || !wp_is_first_definition("MPI_Init"))
        wp_solo_start(early);
}
