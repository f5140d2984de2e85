/* Threads that wait at known lines, and then many short-lived threads that each lead a team. */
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
    DIR *listing = opendir("/proc/self/fd");
    while (listing && readdir(listing))
        descriptors++;
    if (sum != 2 * count || !listing || closedir(listing))
        exit(1);
    printf("%d %zu\n", descriptors, mallinfo2().uordblks);
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "threads") == 0) {
        come_and_go(50);
        come_and_go(1000);
    } else {
        wait_at_known_lines();
    }
    return 0;
}
