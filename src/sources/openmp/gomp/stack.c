/* libgomp keeps nested tasks and large taskloops on the stack, and wattpath adds to each task. */
#include "os/stack.h"
#include "sources/openmp/gomp/call.h"

void wp_gomp_miss_for_stack(void)
{
    static atomic_bool said;
    wp_omp_miss_construct(
        &said,
        "Some nested tasks, or those of a taskloop, were not followed, to leave the program its "
        "stack. Their work and waiting may be mistaken for each other. "
        "Larger stacks (ulimit -s, OMP_STACKSIZE) help.");
}

bool wp_gomp_lacks_stack(unsigned depth)
{
    enum { BYTES_FOR_A_LEVEL = 1024, SHARE = 8 };
    if (depth <= wp_stack_size() / SHARE / BYTES_FOR_A_LEVEL)
        return false;
    wp_gomp_miss_for_stack();
    return true;
}
