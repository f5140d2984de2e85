#include "sources/mpi/peers/state.h"

wp_mpi_state wp_mpi = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
