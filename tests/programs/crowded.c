/*
 * Threads that want a CPU all the time. Each argument is a step:
 *
 *     team:MS     each thread of a team computes for this much CPU time, in 20 rounds
 *     brief:MS    ten times, two new threads do so in teams of their own, and end
 *     strays:MS   the main thread does so beside a thread that neither OpenMP nor MPI knows
 *     sleep:MS, start, stop, kill
 *
 * Each thread adds up by the kernel's count how long it waited in those steps. The sum is printed.
 */
#ifdef WITH_MPI
#include <mpi.h>
#else
#define MPI_Init(...) (void)0
#define MPI_Barrier(...) (void)0
#define MPI_Pcontrol(...) (void)0
#define MPI_Finalize() 0
#endif
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static _Atomic long long waited_ns;
static double step_ms;

static long long own_wait_ns(void)
{
    char text[96] = "0 0";
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (file && fgets(text, sizeof text, file))
        fclose(file);
    return strtoll(strchr(text, ' '), NULL, 10);
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void compute(double ms)
{
    for (double end_ms = cpu_ms() + ms; cpu_ms() < end_ms;)
        continue;
}

static void team(void)
{
#pragma omp parallel
    waited_ns -= own_wait_ns();
    for (int round = 0; round < 20; round++) {
#pragma omp parallel
        compute(step_ms / 20);
        MPI_Barrier(MPI_COMM_WORLD);
    }
#pragma omp parallel
    waited_ns += own_wait_ns();
}

static void *brief(void *unused)
{
#pragma omp parallel num_threads(1)
    compute(step_ms / 10);
    waited_ns += own_wait_ns();
    return unused;
}

static void *stray(void *unused)
{
    compute(step_ms);
    return unused;
}

static void take_step(const char *step)
{
    pthread_t threads[2];
    step_ms = strchr(step, ':') ? strtod(strchr(step, ':') + 1, NULL) : 0;
    if (strncmp(step, "team", 4) == 0)
        team();
    for (int round = 0; strncmp(step, "brief", 5) == 0 && round < 10; round++) {
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, brief, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    if (strncmp(step, "strays", 6) == 0 && pthread_create(threads, NULL, stray, NULL) == 0) {
        team();
        pthread_join(threads[0], NULL);
    }
    if (strncmp(step, "sleep", 5) == 0)
        usleep((useconds_t)(step_ms * 1e3));
    if (strcmp(step, "start") == 0 || strcmp(step, "stop") == 0) {
        MPI_Pcontrol(step[2] == 'a');
        waited_ns = step[2] == 'a' ? 0 : waited_ns;
    }
    if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
}

int main(int count, char **steps)
{
    MPI_Init(NULL, NULL);
    for (int i = 1; i < count; i++)
        take_step(steps[i]);
    printf("waited %f\n", (double)waited_ns / 1e9);
    return MPI_Finalize();
}
