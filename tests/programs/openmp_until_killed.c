/* One parallel region of 0.1 s, and then SIGTERM. */
#include <signal.h>
#include <unistd.h>

int main(void)
{
#pragma omp parallel num_threads(2)
    usleep(100000);
    return raise(SIGTERM);
}
