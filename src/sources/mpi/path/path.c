#include "sources/mpi/path/path.h"

wp_following_state wp_following = {.idle_until_ns = INT64_MAX};
