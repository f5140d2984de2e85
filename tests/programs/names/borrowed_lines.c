/* GCC gives these constructs no line, and so they follow on from the function inlined before. */
#include <unistd.h>

static void nap(void)
{
    usleep(2000);
}

int main(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for ordered schedule(static, 1) nowait
        for (int i = 0; i < 4; i++) {
            nap(); /* place: before_ordered */
#pragma omp ordered
            nap();
        }
#pragma omp taskgroup
        {
#pragma omp task
            nap();
            nap(); /* place: before_end */
        }
        nap();
    }
    return 0;
}
