/* libEECPT.so, which stands in for EE-CPT. */
#include "products/product.h"

#include "compat/eecpt/source.h"
#include "sources/mpi/interface/source.h"
#include "sources/openmp/tool.h"

static const wp_source *const sources[] = {&wp_mpi_source, &wp_openmp_source, &wp_eecpt_source,
                                           NULL};

const wp_product wp_this_product = {.configure = wp_eecpt_configure,
                                    .sources = sources,
                                    .after_openmp_end = wp_eecpt_after_openmp_end};
