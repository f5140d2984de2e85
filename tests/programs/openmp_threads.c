/* Short-lived threads each lead a team that makes tasks. With an argument, those are deferred. */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool deferred;

static void *lead_team(void *sum)
{
#pragma omp parallel num_threads(2)
#pragma omp task if (deferred)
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

int main(int count, char **words)
{
    (void)words;
    deferred = count > 1;
    come_and_go(100);
    come_and_go(1000);
    return 0;
}
