/* Steps that the OpenMP programs with factors known on paper share. */
#pragma once

#include "paper.h"

#include <omp.h>
#include <string.h>

enum { STEP_MS = 60 };

static inline void work(double steps)
{
    paper_work(steps * STEP_MS);
}

/* Waits without OpenMP, which counts as work. It steers a task to another thread. */
static inline void work_until(const int *flag)
{
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE))
        paper_work(2);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it. */
static inline void raise_flag(int *flag)
{
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

static inline void work_between(const char *awaited, double steps, const char *reached)
{
    paper_await_openmp("%s", awaited);
    work(steps);
    paper_reach("%s", reached);
}

static inline void work_on(int thread, double steps)
{
    work(omp_get_thread_num() == thread ? steps : 0);
}

/* The last thread of the team works. */
static inline void region(int size, double steps)
{
    static int count;
    int number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    paper_reach("fork%d", number);
#pragma omp parallel num_threads(size)
    {
        paper_await_openmp("fork%d", number);
        work_on(size - 1, steps);
        paper_reach("join%d", number);
    }
    paper_await_openmp("join%d", number);
}

/* A case with a size runs in a team of that size. */
typedef struct {
    const char *name;
    void (*body)(void);
    int size;
} paper_case;

static inline void in_team(int size, void (*body)(void))
{
#pragma omp parallel num_threads(size)
    {
        work(0);
        body();
    }
}

/* Gives the program's exit status. */
static inline int play(const paper_case *cases, size_t count, const char *name)
{
    for (const paper_case *chosen = cases; chosen < cases + count; chosen++) {
        if (strcmp(name, chosen->name) != 0)
            continue;
        paper_begin(0);
        if (chosen->size)
            in_team(chosen->size, chosen->body);
        else
            chosen->body();
        paper_end();
        return 0;
    }
    return 2;
}
