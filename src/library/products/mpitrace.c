/* libmpitrace.so, which stands in for mpitrace. */
#include "compat/mpitrace/observer.h"

static void configure(wp_settings *settings)
{
    settings->measure = WP_MEASURE_MPI;
    settings->stopped = false;
    settings->mpitrace.profile = true;
}

static const wp_observer *const observers[] = {&wp_mpitrace_observer, NULL};

const wp_product wp_this_product = {.configure = configure, .observers = observers};
