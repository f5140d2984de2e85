/* libwattpath.so, which `wattpath run` preloads. */
#include "products/product.h"

/* The trace starts first, so that it has the plugins' first samples. OpenMP counts the threads
 * before those for stacks have ended. Slurm's energy gives way to a plugin's metric. */
#define EACH_SOURCE(X)                                                                             \
    X(wp_trace_source)                                                                             \
    X(wp_regions_source)                                                                           \
    X(wp_cpu_wait_source)                                                                          \
    X(wp_usage_source)                                                                             \
    X(wp_edges_source)                                                                             \
    X(wp_mpi_source)                                                                               \
    X(wp_standing_source)                                                                          \
    X(wp_openmp_source)                                                                            \
    X(wp_stacks_source)                                                                            \
    X(wp_metric_plugins_source)                                                                    \
    X(wp_slurm_energy_source)                                                                      \
    X(wp_mpitrace_source)                                                                          \
    X(wp_functions_source)
WP_LIST_SOURCES(EACH_SOURCE);

const wp_product wp_this_product = {
    .kind = WP_PRODUCT_WATTPATH, .keeps_results = true, .sources = sources};
