/* Threads that never finish. The tests find a line by its comment. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static volatile int steps;

int main(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(4)
    steps = 1;
    omp_set_lock(&lock);
    printf("ready 0 %d\n", (int)getpid());
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(10000);
#pragma omp parallel num_threads(4)
    {
        if (omp_get_thread_num() == 0)
            pause();
        if (omp_get_thread_num() == 1)
            omp_set_lock(&lock); /* lock */
#pragma omp barrier              /* barrier */
        steps = 2;
    }
    return 0;
}
