/* Usage: rhythms SCENE. Work in rhythms that mislead a sampler. Prints the seconds of `first`. */
#include "stacks/burn.h"
#include "stacks/scene.h"

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int rank;
static double first_ms;

/* By turns and not by the clock, so that a sample holds the work up. */
#define WORK(name)                                                                                 \
    static __attribute__((noinline)) void name(long turns)                                         \
    {                                                                                              \
        for (unsigned long value = 1; turns-- > 0; value = value * value + 3)                      \
            __asm__ volatile("# " #name : "+r"(value));                                            \
    }
WORK(first)
WORK(second)

static long turns_in_ms;

static void work_first(double ms)
{
    double begin_ms = clock_ms(CLOCK_MONOTONIC);
    first((long)(ms * (double)turns_in_ms));
    first_ms += clock_ms(CLOCK_MONOTONIC) - begin_ms;
}

static void work_second(double ms)
{
    second((long)(ms * (double)turns_in_ms));
}

static void one_after_the_other(void)
{
    work_first(500);
    work_second(1500);
}

static void step(double both_ms, double alone_ms)
{
    work_first(both_ms);
    MPI_Barrier(MPI_COMM_WORLD);
    work_second(rank == 0 ? alone_ms : 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void level_steps(void)
{
    for (int i = 0; i < 3000; i++)
        step(0.23, 0.23);
}

static void long_stop(void)
{
    for (int i = 0; i < 100; i++)
        step(1, 2);
    MPI_Pcontrol(0);
    for (int i = 0; i < 22000; i++)
        step(0.2, 0);
}

static __attribute__((noinline)) void one_long_call(void)
{
    step(300, 0);
    if (rank == 0)
        usleep(600000);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void *live_briefly(void *unused)
{
    work_first(9);
    work_second(6);
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < 80; i++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, live_briefly, NULL) && !pthread_join(thread, NULL));
    }
}

static pthread_t pool;
static pthread_barrier_t job_has_begun;

static void *work_in_pool(void *unused)
{
    pthread_barrier_wait(&job_has_begun);
    work_second(600);
    return unused;
}

static void early_thread(void)
{
    pthread_barrier_wait(&job_has_begun);
    CHECK(pthread_join(pool, NULL) == 0);
}

static __attribute__((noinline)) void with_array(int length)
{
    volatile char scratch[length];
    scratch[0] = 0;
    work_second(1.0 + scratch[0]);
    scratch[0] = 1;
}

static __attribute__((noinline)) void between(int length)
{
    volatile char padding[64] = {0};
    with_array(length + padding[0]);
    padding[0] = 1;
}

static __attribute__((noinline)) void only_caller(int length)
{
    between(length);
    __asm__ volatile("");
}

static __attribute__((noinline)) void direct_caller(int length)
{
    with_array(length);
    __asm__ volatile("");
}

static void varying_frames(void)
{
    for (int i = 0; i < 300; i++) {
        only_caller(256 + 16 * (i * 7 % 16));
        direct_caller(256 + 16 * (i * 5 % 13));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each bit of `path` chooses one of two call sites. */
static __attribute__((noinline)) void descend(unsigned long path, int depth, void work(double))
{
    if (depth == 0) {
        work(0.1);
    } else if (path % 2) {
        descend(path / 2, depth - 1, work);
        __asm__ volatile("# one site");
    } else {
        descend(path / 2, depth - 1, work);
        __asm__ volatile("# the other site");
    }
}

static __attribute__((noinline)) void stacks_never_repeat(void)
{
    for (unsigned long i = 0; i < 20000; i++)
        descend(i * 0x9e3779b97f4a7c15 >> 16, 48, i < 10000 ? work_first : work_second);
}

int main(int argc, char **argv)
{
    static const scene scenes[] = {
        SCENE(one_after_the_other), SCENE(level_steps),         SCENE(long_stop),
        SCENE(one_long_call),       SCENE(short_threads),       SCENE(varying_frames),
        SCENE(early_thread),        SCENE(stacks_never_repeat), {NULL, NULL}};
    CHECK(argc == 2);
    double begin_ms = cpu_ms();
    first(20000000);
    turns_in_ms = (long)(2e7 / (cpu_ms() - begin_ms));
    pthread_barrier_init(&job_has_begun, NULL, 2);
    CHECK(pthread_create(&pool, NULL, work_in_pool, NULL) == 0);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&turns_in_ms, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    scene_named(argv[1], scenes)->play();
    MPI_Finalize();
    if (rank == 0)
        printf("%f\n", first_ms / 1e3);
    return 0;
}
