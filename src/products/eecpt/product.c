/* libEECPT.so, which stands in for EE-CPT. */
#include "products/product.h"

#include "compat/eecpt/source.h"

#define EACH_SOURCE(X) X(wp_cpu_wait_source) X(wp_mpi_source) X(wp_openmp_source) X(wp_eecpt_source)
WP_LIST_SOURCES(EACH_SOURCE);

const wp_product wp_this_product = {.kind = WP_PRODUCT_EECPT,
                                    .configure = wp_eecpt_configure,
                                    .sources = sources,
                                    .after_openmp_end = wp_eecpt_after_openmp_end};
