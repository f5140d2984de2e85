/* Threads that wait at known lines, come and go, use much stack, or outlive the main thread. */
#include "paper.h"

#include <dirent.h>
#include <malloc.h>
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

static void *lead_team(void *sum)
{
#pragma omp parallel num_threads(2)
#pragma omp task
#pragma omp atomic
    ++*(int *)sum;
    return NULL;
}

static void come_and_go(int count)
{
    int sum = 0, descriptors = 0;
    for (int i = 0; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, lead_team, &sum);
        pthread_join(thread, NULL);
    }
    /* Until the sampler has met them all. */
    usleep(200000);
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing))
        descriptors++;
    if (sum != 2 * count || !listing || closedir(listing))
        exit(1);
    printf("%d %zu\n", descriptors, mallinfo2().uordblks);
}

static __attribute__((noinline)) void use_stack(void)
{
    volatile char large[100 << 20];
    for (size_t i = sizeof large; i > 0; i -= 1 << 16)
        large[i - 1] = 1;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "threads") == 0) {
        come_and_go(100);
        come_and_go(1000);
    } else if (count > 1 && strcmp(words[1], "deep") == 0) {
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
