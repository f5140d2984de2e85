/* Threads that wait at known lines, use much stack, or outlive the main thread. */
#include "paper.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>

static void wait_at_known_lines(void)
{
#pragma omp parallel num_threads(2)
    {
        paper_sleep(omp_get_thread_num() ? 300 : 0);
#pragma omp barrier  /* place: barrier */
#pragma omp critical /* place: critical */
        paper_sleep(150);
    }
}

static __attribute__((noinline)) void use_stack(void)
{
    volatile char large[100 << 20];
    for (size_t i = sizeof large; i > 0; i -= 1 << 16)
        large[i - 1] = 1;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "deep") == 0) {
#pragma omp parallel num_threads(2)
        use_stack();
    } else {
        wait_at_known_lines();
    }
#ifdef LEAVES
    pthread_exit(NULL);
#endif
    return 0;
}
