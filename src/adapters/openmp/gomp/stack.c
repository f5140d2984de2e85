/* libgomp runs nested tasks by recursion, and each level also has wattpath's frames on the stack.
 */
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

bool wp_gomp_lacks_stack(unsigned depth)
{
    enum { BYTES_FOR_A_LEVEL = 1024, SHARE = 8 };
    static WP_THREAD_LOCAL size_t most;
    static atomic_bool said;
    if (!most)
        most = 1 + stack_bytes() / SHARE / BYTES_FOR_A_LEVEL;
    if (depth < most)
        return false;
    wp_omp_miss_construct(&said,
                          "The most deeply nested tasks were not followed, to leave the "
                          "program its stack. Their work and waiting may be mistaken for each "
                          "other. Larger stacks (ulimit -s, OMP_STACKSIZE) help.");
    return true;
}
