/* For these teams libgomp starts hundreds of threads, though never more than four run at once. */
#include <omp.h>
#include <string.h>
#include <unistd.h>

static int nests;

int main(int count, char **words)
{
    nests = count > 1 && strcmp(words[1], "nested") == 0;
    omp_set_max_active_levels(2);
    for (int step = 0; step < 100; step++) {
#pragma omp parallel num_threads(nests || step % 2 ? 2 : 4)
#pragma omp parallel num_threads(nests ? 2 : 1)
        usleep(2000);
    }
}
