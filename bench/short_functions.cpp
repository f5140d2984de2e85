// Two threads call two short functions, one of which may throw, inside a long one.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

__attribute__((noinline)) uint64_t advance(uint64_t value)
{
    if (value & 1) {
        if (value % 999983 == 7)
            throw 7;
        return value * 5 + 3;
    }
    return value >> 1;
}

__attribute__((noinline)) void fold(uint64_t *hash, uint64_t value)
{
    *hash = *hash * 33 + value;
}

__attribute__((noinline)) uint64_t long_phase(uint64_t first)
{
    uint64_t hash = 0;
    for (uint64_t value = first; value < first + 5000000; value++) {
        try {
            fold(&hash, advance(value));
        } catch (int) {
            hash ^= 1;
        }
    }
    return hash;
}

static void *ten_phases(void *total)
{
    for (uint64_t phase = 0; phase < 10; phase++)
        *(uint64_t *)total += long_phase(phase);
    return NULL;
}

int main()
{
    timespec begin, end;
    uint64_t totals[2] = {0, 0};
    pthread_t second;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    pthread_create(&second, NULL, ten_phases, &totals[1]);
    ten_phases(&totals[0]);
    pthread_join(second, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("sum %lu\nseconds %.4f\n", totals[0] + totals[1],
           (double)(end.tv_sec - begin.tv_sec) + 1e-9 * (double)(end.tv_nsec - begin.tv_nsec));
}
