/* What a back end and the preloaded library both use. Only the library holds it. */
#include "sources/mpi/interface/backend.h"
#include "sources/mpi/interface/pmix_fences.h"

WP_THREAD_LOCAL wp_binding wp_open_binding;
wp_pmix_link wp_pmix;
