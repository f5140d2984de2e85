/* libgomp keeps nested tasks and large taskloops on the stack, and wattpath adds to each task. */
#include "adapters/openmp/gomp/call.h"

#include <errno.h>
#include <pthread.h>

static size_t stack_bytes(void)
{
    int saved_errno = errno;
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    errno = saved_errno;
    return bytes;
}

size_t wp_gomp_spare_stack(void)
{
    enum { SHARE = 8 };
    static WP_THREAD_LOCAL size_t spare;
    if (!spare)
        spare = 1 + stack_bytes() / SHARE;
    return spare;
}

void wp_gomp_miss_for_stack(void)
{
    static atomic_bool said;
    wp_omp_miss_construct(&said, "Some nested tasks were not followed, to leave the program its "
                                 "stack. Their work and waiting may be mistaken for each other. "
                                 "Larger stacks (ulimit -s, OMP_STACKSIZE) help.");
}

bool wp_gomp_lacks_stack(unsigned depth)
{
    enum { BYTES_FOR_A_LEVEL = 1024 };
    if (depth <= wp_gomp_spare_stack() / BYTES_FOR_A_LEVEL)
        return false;
    wp_gomp_miss_for_stack();
    return true;
}
