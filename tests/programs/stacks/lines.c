/* The line that the others wait for is not the busiest. */
#include <omp.h>
#include <string.h>
#include <time.h>

#define WORK(ms) nanosleep(&(struct timespec){0, (ms)*1000000L}, NULL)

static __attribute__((noinline)) void shared_work(void)
{
#pragma omp parallel num_threads(4)
    WORK(600);
}

static __attribute__((noinline)) void share(int first_ms, int others_ms)
{
#pragma omp parallel num_threads(2)
    WORK(omp_get_thread_num() ? others_ms : first_ms);
}

/* Only the second call is unbalanced, and the first thread has hardly any time in it. */
static __attribute__((noinline)) void twice(void)
{
    share(400, 400);
    share(40, 440);
    WORK(200);
}

int main(int count, char **arguments)
{
    const char *scene = count > 1 ? arguments[1] : "";
    if (strcmp(scene, "twice") == 0) {
#pragma omp parallel num_threads(2)
        WORK(1);
        twice();
        return 0;
    }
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
