/* libmpitrace.so, which stands in for mpitrace. */
#include "products/product.h"

#include "compat/mpitrace/settings.h"

static void configure(wp_settings *settings)
{
    settings->measure = WP_MEASURE_MPI;
    settings->stopped = false;
    wp_mpitrace.profile = true;
}

#define EACH_SOURCE(X) X(wp_mpitrace_source)
WP_LIST_SOURCES(EACH_SOURCE);

const wp_product wp_this_product = {
    .kind = WP_PRODUCT_MPITRACE, .configure = configure, .sources = sources};
