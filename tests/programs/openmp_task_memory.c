/* Makes many tasks that each name a variable of their own, and prints its peak memory in kB. */
#include <stdio.h>
#include <sys/resource.h>

enum { BATCHES = 4000, BATCH = 50 };
static char cells[BATCHES][BATCH];

/* The group's end keeps the number of live tasks small on any runtime. */
static void batch(char *cell)
{
#pragma omp taskgroup
    {
#pragma omp task depend(out : cell[0])
        {
#pragma omp cancel taskgroup
        }
        for (int i = 1; i < BATCH; i++) {
#pragma omp task depend(in : cell[0]) depend(out : cell[i])
            cell[i] = 1;
        }
    }
}

/* The first task cancels all the others before they are made. */
static void one_group(void)
{
#pragma omp taskgroup
    {
#pragma omp task if (0)
        {
#pragma omp cancel taskgroup
        }
        for (int i = 0; i < BATCHES * BATCH; i++) {
#pragma omp task depend(out : cells[i / BATCH][i % BATCH])
            cells[i / BATCH][i % BATCH] = 1;
        }
    }
}

int main(int count, char **words)
{
    (void)words;
#pragma omp parallel num_threads(2)
#pragma omp single
    if (count > 1)
        one_group();
    else
        for (int i = 0; i < BATCHES; i++)
            batch(cells[i]);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %d\n", usage.ru_maxrss, cells[BATCHES - 1][BATCH - 1]);
}
