/*
 * For programs whose factors are known on paper. The program sleeps for its work and states who
 * waits for whom. tests/system/paper.py works out the factors from the times that it really slept,
 * so a sleep that overshoots moves the expected figures as it moves the measured ones.
 *
 *     paper_begin(rank);                 just after MPI_Init
 *     rank 0: paper_work(100); paper_reach("sent"); MPI_Send(...);
 *     rank 1: MPI_Recv(...); paper_await("sent"); paper_work(100);
 *     paper_end();                       just before MPI_Finalize
 *
 * At exit each process writes paper.RANK into its working directory. Names are printf formats, and
 * hold no blanks. Any thread may call any function between paper_begin and paper_end.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PAPER_STEP_LIMIT = 16384 };

typedef struct {
    const char *kind;
    int thread;
    double start_s, end_s;
    char name[48];
} paper_step;

static struct {
    int rank, thread_count, step_count;
    paper_step steps[PAPER_STEP_LIMIT];
} paper;

static inline double paper_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void paper_sleep(double milliseconds)
{
    long long whole_ns = (long long)(milliseconds * 1e6);
    struct timespec left = {whole_ns / 1000000000, whole_ns % 1000000000};
    while (nanosleep(&left, &left) != 0) {
    }
}

/* A test that a stalling machine has spoilt plays its program again, this many times slower. */
static inline double paper_stretch(void)
{
    const char *factor = getenv("PAPER_STRETCH");
    return factor ? strtod(factor, NULL) : 1;
}

static inline paper_step *paper_add(const char *kind, double start_s)
{
    static __thread int thread;
    if (!thread)
        thread = __atomic_add_fetch(&paper.thread_count, 1, __ATOMIC_RELAXED);
    int index = __atomic_fetch_add(&paper.step_count, 1, __ATOMIC_RELAXED);
    if (index >= PAPER_STEP_LIMIT)
        abort();
    paper_step *step = &paper.steps[index];
    step->kind = kind;
    step->thread = thread - 1;
    step->start_s = start_s;
    step->name[0] = '-';
    step->end_s = paper_now_s();
    return step;
}

__attribute__((format(printf, 2, 3))) static inline void paper_note(const char *kind,
                                                                    const char *name, ...)
{
    paper_step *step = paper_add(kind, paper_now_s());
    va_list arguments;
    va_start(arguments, name);
    vsnprintf(step->name, sizeof step->name, name, arguments);
    va_end(arguments);
}

static inline void paper_save(void)
{
    char path[32];
    snprintf(path, sizeof path, "paper.%d", paper.rank);
    FILE *file = fopen(path, "w");
    if (!file)
        abort();
    for (const paper_step *step = paper.steps; step < paper.steps + paper.step_count; step++)
        fprintf(file, "%d %s %.9f %.9f %s\n", step->thread, step->kind, step->start_s, step->end_s,
                step->name);
    fclose(file);
}

/* Beside a start or stop marker. The paper, like the tool, counts no time while it is stopped. */
static inline void paper_measure(bool on)
{
    paper_add(on ? "start" : "stop", paper_now_s());
}

/* A program without MPI is rank 0. */
static inline void paper_begin(int rank)
{
    paper.rank = rank;
    atexit(paper_save);
    paper_measure(true);
}

static inline void paper_end(void)
{
    paper_measure(false);
}

/* Useful time. A thread that has no other step calls this with 0, so that it is counted. */
static inline void paper_work(double milliseconds)
{
    double start_s = paper_now_s();
    if (milliseconds > 0)
        paper_sleep(milliseconds * paper_stretch());
    paper_add("work", start_s);
}

/* Names this point of this thread. Many threads may reach one name, as at a barrier. */
#define paper_reach(...) paper_note("reach", __VA_ARGS__)

/* Through MPI, this thread has waited for everyone who reaches the name. */
#define paper_await(...) paper_note("await", __VA_ARGS__)

/* This thread has not waited for the name, though a careless tool might think so. */
#define paper_ignore(...) paper_note("ignore", __VA_ARGS__)

/* The same through OpenMP. Only the threads of this rank count, so ranks may use the same names. */
#define paper_await_openmp(...) paper_note("await_openmp", __VA_ARGS__)
#define paper_ignore_openmp(...) paper_note("ignore_openmp", __VA_ARGS__)

/* A program with OpenMP puts this around each MPI call that takes time, to tell the two apart. */
#define PAPER_MPI(call)                                                                            \
    do {                                                                                           \
        double paper_start_s = paper_now_s();                                                      \
        call;                                                                                      \
        paper_add("mpi", paper_start_s);                                                           \
    } while (0)
