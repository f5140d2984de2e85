/*
 * Usage: many_stacks SECONDS
 * Its OpenMP threads work for that long in call stacks that hardly ever repeat, which is the worst
 * case for a sampler's tables. Then it prints its process id, and waits for its input to end.
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPTH = 24 };

/* NOLINTNEXTLINE(misc-no-recursion): each bit of `path` chooses one of two call sites. */
static __attribute__((noinline)) double descend(uint64_t path, int depth)
{
    volatile double sum = 0;
    if (depth == 0)
        for (int i = 0; i < 20000; i++)
            sum += i;
    else if (path & 1)
        sum = descend(path >> 1, depth - 1) + 1;
    else
        sum = descend(path / 2 ^ 1, depth - 1) * 2;
    return sum;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    double end = omp_get_wtime() + strtod(argv[1], NULL);
#pragma omp parallel
    for (uint64_t state = (uint64_t)omp_get_thread_num(); omp_get_wtime() < end;) {
        state = state * 6364136223846793005 + 1442695040888963407;
        descend(state >> 32, DEPTH);
    }
    printf("%d\n", getpid());
    fflush(stdout);
    return getchar() != EOF;
}
