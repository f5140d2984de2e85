#include "preload/start.h"

#include "job/solo.h"
#include "preload/dummy_mpi.h"
#include "preload/symbols.h"
#include "products/product.h"
#include "sources/regions/regions.h"

void wp_library_enter(void)
{
    if (!wp_this_job.product)
        wp_this_job.product = &wp_this_product;
}

bool wp_library_measures(void)
{
    wp_library_enter();
    return wp_is_first_definition("wp_recorder");
}

/* What include/wattpath.h and the Fortran module look for. */
WP_EXPORT void wattpath_region_mark(const char *name, size_t length, int begins)
{
    wp_library_enter();
    wp_region_mark(name, length, begins);
}

void wp_start_unless_mpi_will(bool early)
{
    wp_library_enter();
    bool has_mpi =
        wp_next_symbol("PMPI_Init") && !wp_is_in_dummy_mpi(wp_next_mpi_symbol("MPI_Init"));
    /* A tool in front passes the start on, by one name or the other. */
    if (!has_mpi || !(wp_is_first_definition("MPI_Init") || wp_is_first_definition("PMPI_Init")))
        wp_solo_start(early);
}
