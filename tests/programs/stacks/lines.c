/* All of it sleeps in main. The line that the others wait for is not the busiest. */
#include <string.h>
#include <time.h>

#define WORK(ms) nanosleep(&(struct timespec){0, (ms)*1000000L}, NULL)

static __attribute__((noinline)) void shared_work(void)
{
#pragma omp parallel num_threads(4)
    WORK(600);
}

int main(int count, char **arguments)
{
    const char *scene = count > 1 ? arguments[1] : "";
#pragma omp parallel num_threads(4)
    WORK(1);
    if (strcmp(scene, "critical") != 0)
        WORK(400); /* place: serial */
    if (strcmp(scene, "callee") == 0) {
        shared_work();
        return 0;
    }
#pragma omp parallel num_threads(4)
    {
        WORK(600);
        if (strcmp(scene, "critical") == 0) {
#pragma omp critical
            WORK(120); /* place: critical */
        }
    }
    return 0;
}
