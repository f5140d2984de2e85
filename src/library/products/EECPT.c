/* libEECPT.so, which stands in for EE-CPT. */
#include "compat/eecpt/observer.h"

static const wp_observer *const observers[] = {&wp_eecpt_observer, NULL};

const wp_product wp_this_product = {.configure = wp_eecpt_configure,
                                    .observers = observers,
                                    .after_openmp_end = wp_eecpt_after_openmp_end};
