/*
 * Work that writes down what a profile of it must show. Each spell is a line of "spells-PID":
 * the worker, the step, when it began and ended, its line of source, and its functions from the
 * outermost to the innermost. All workers wait for each other between two steps.
 */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))
/* After a function's last call, this keeps the function on the stack. */
#define NO_TAIL_CALL() __asm__ volatile("")

/* A worker is a rank, or a thread of a team. */
static __thread int worker, step;

static NOT_INLINED double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static NOT_INLINED void note_spell(double begin_s, int line, const char *callers, const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "spells-%d", (int)getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    if (file < 0)
        abort();
    dprintf(file, "%d %d %.6f %.6f %d %s %s\n", worker, step, begin_s, now_s(), line, callers,
            name);
    close(file);
}

/* A macro, so that the time is that of the line that uses it. It reads the clock only rarely. */
#define COMPUTE(callers, ms)                                                                       \
    do {                                                                                           \
        double begin_s = now_s();                                                                  \
        while (now_s() < begin_s + 1e-3 * (ms))                                                    \
            for (unsigned turn = 0, value = 3; turn < 50000; turn++) {                             \
                value = value * value + turn;                                                      \
                __asm__ volatile("" : "+r"(value));                                                \
            }                                                                                      \
        note_spell(begin_s, __LINE__, callers, __func__);                                          \
    } while (0)

/* Repeats a statement whose time is spent in the system's libraries, which a "*" stands for. */
#define REPEAT(ms, statement)                                                                      \
    do {                                                                                           \
        double begin_s = now_s();                                                                  \
        while (now_s() < begin_s + 1e-3 * (ms))                                                    \
            statement;                                                                             \
        note_spell(begin_s, __LINE__, __func__, "*");                                              \
    } while (0)
