/* Times empty OpenMP constructs on two threads, where a tool's cost shows most. */
#include "workload.h"

#include <omp.h>

/* A body that the compiler cannot remove, with its construct. */
#define NOTHING() __asm__ volatile("" ::: "memory")

static double fork_and_join(long count)
{
    double start = omp_get_wtime();
    for (; count > 0; count--) {
#pragma omp parallel
        NOTHING();
    }
    return omp_get_wtime() - start;
}

static double meet(long count)
{
    double start = omp_get_wtime();
#pragma omp parallel
    for (long left = count; left > 0; left--) {
#pragma omp barrier
    }
    return omp_get_wtime() - start;
}

/* Each thread makes `count` tasks. */
static double spawn(long count)
{
    double start = omp_get_wtime();
#pragma omp parallel
    for (long left = count; left > 0; left--) {
#pragma omp task
        NOTHING();
    }
    return omp_get_wtime() - start;
}

int main(void)
{
    omp_set_num_threads(2);
    print_cost("region", mean_ns(fork_and_join));
    print_cost("barrier", mean_ns(meet));
    print_cost("task", mean_ns(spawn));
}
