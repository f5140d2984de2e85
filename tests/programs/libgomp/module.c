/* A library with OpenMP, for host.c. Built with -O2, several of its functions end in a jump. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int entered;

/* Prints the sum of the threads' numbers plus one, which is 3 if they know their team. */
void region(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
    {
        usleep(100000 * omp_get_thread_num());
#pragma omp critical
        sum += omp_get_thread_num() + 1;
#pragma omp barrier
    }
    printf("%d ", sum);
    fflush(stdout);
}

/* One thread of a team calls another library. */
void around(void (*inner)(void))
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            inner();
            inner();
        }
#pragma omp critical
        entered++;
#pragma omp barrier
#pragma omp master
        printf("%d ", entered);
    }
}

/* In another copy's team, this meets nobody. Sent to that copy, it would hang. */
void lone_barrier(void)
{
#pragma omp barrier
}

void lone_critical(void)
{
#pragma omp critical
    entered++;
}

static omp_nest_lock_t nestable;

void make_lock(void)
{
    omp_init_nest_lock(&nestable);
}

/* Each copy of libgomp knows the owner by another name, so a second copy would wait for ever. */
void take_lock(void)
{
    omp_set_nest_lock(&nestable);
}

void take_lock_again(void)
{
    printf("%d ", omp_test_nest_lock(&nestable));
}

typedef void lock_function(omp_nest_lock_t *);

static __attribute__((noinline)) lock_function *address_of_unset(void)
{
    lock_function *volatile address = omp_unset_nest_lock;
    return address;
}

/* Prints 1 if the function's address is the same after a call, which then has found its way. */
void lock_through_pointer(void)
{
    lock_function *before = address_of_unset();
    take_lock();
    before(&nestable);
    printf("%d ", before == address_of_unset());
}

static int run_region_once(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)object, (void)size, (void)context;
    region();
    return 1;
}

/* The loader's list of modules is locked meanwhile. */
void region_in_callback(void)
{
    dl_iterate_phdr(run_region_once, NULL);
}

static void *run_region(void *unused)
{
    region();
    return unused;
}

/* As small as Python allows. */
void region_on_small_stack(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 32 << 10);
    pthread_t thread;
    if (pthread_create(&thread, &small, run_region, NULL) == 0)
        pthread_join(thread, NULL);
}

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* No worker is left afterwards. */
void region_then_pause(void)
{
#pragma omp parallel num_threads(2)
    while (thread_seconds() < 0.2)
        continue;
    printf("%d ", omp_pause_resource_all(omp_pause_hard));
    usleep(100000);
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

void start_idle_thread(void)
{
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
}

/* The loader holds its lock meanwhile. */
static __attribute__((constructor)) void start(void)
{
    const char *how = getenv("CONSTRUCTOR");
    pthread_t thread;
    if (how && *how == 'r')
        region();
    if (how && *how == 't' && pthread_create(&thread, NULL, run_region, NULL) == 0)
        pthread_join(thread, NULL);
}
