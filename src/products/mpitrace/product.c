/* libmpitrace.so, which stands in for mpitrace. */
#include "products/product.h"

#include "compat/mpitrace/settings.h"
#include "compat/mpitrace/source.h"

static void configure(wp_settings *settings)
{
    settings->measure = WP_MEASURE_MPI;
    settings->stopped = false;
    wp_mpitrace.profile = true;
}

static const wp_source *const sources[] = {&wp_mpitrace_source, NULL};

const wp_product wp_this_product = {.configure = configure, .sources = sources};
