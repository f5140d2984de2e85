/* libwattpath.so, which `wattpath run` preloads. */
#include "products/product.h"

#include "compat/mpitrace/source.h"
#include "sources/functions/source.h"
#include "sources/metric_plugins/source.h"
#include "sources/mpi/interface/source.h"
#include "sources/openmp/tool.h"
#include "sources/regions/source.h"
#include "sources/trace/source.h"

/* clang-format off */
static const wp_source *const sources[] = {
    &wp_trace_source, /* first, so that it has the plugins' first samples */
    &wp_regions_source,
    &wp_mpi_source,
    &wp_openmp_source,
    &wp_metric_plugins_source,
    &wp_mpitrace_source,
    &wp_functions_source,
    NULL,
};
/* clang-format on */
_Static_assert(WP_COUNT_OF(sources) <= WP_SOURCE_LIMIT + 1, "every source must be able to start");

const wp_product wp_this_product = {.keeps_results = true, .sources = sources};
