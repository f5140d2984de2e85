/*
 * A scene asks about one dependency. One rank leads: it works, and then makes its call. Another
 * makes its call and follows: it works too. The critical path holds both pieces of work if the
 * follower had to wait for the leader, and only one if not.
 *
 * A program plays the scenes whose names match any of its arguments, as shell patterns.
 */
#pragma once

#include "waits.h"

#include <fnmatch.h>

typedef enum { IGNORES, AWAITS } relation;

/* Of unequal lengths, so that a missing dependency and an invented one do not cancel out. */
static const double work_ms[] = {[IGNORES] = 14, [AWAITS] = 10};

static struct {
    char **patterns;
    MPI_Comm everyone;
    int number;
    char name[sizeof paper.steps->name];
    relation expected;
} stage;

static inline void open_stage(char **arguments)
{
    start_mpi(MPI_THREAD_SINGLE);
    stage.patterns = arguments + 1;
    stage.everyone = WORLD;
    paper_begin(rank);
}

static inline void meet(void)
{
    paper_reach("meeting.%d", ++stage.number);
    MPI_Barrier(stage.everyone);
    paper_await("meeting.%d", stage.number);
}

static inline int close_stage(void)
{
    meet();
    paper_end();
    return MPI_Finalize();
}

/* Whether to play this scene. If so, all ranks start it with the same chain. */
__attribute__((format(printf, 2, 3))) static inline bool scene(relation expected, const char *name,
                                                               ...)
{
    va_list arguments;
    va_start(arguments, name);
    int length = vsnprintf(stage.name, sizeof stage.name, name, arguments);
    va_end(arguments);
    REQUIRE(length < (int)sizeof stage.name);
    stage.expected = expected;
    for (char **pattern = stage.patterns; *pattern; pattern++)
        if (fnmatch(*pattern, stage.name, 0) == 0) {
            meet();
            return true;
        }
    return false;
}

static inline void lead(void)
{
    paper_work(work_ms[stage.expected]);
    paper_reach("%s", stage.name);
}

/* A follower that need not wait comes late, so that the leader's chain is there to be misused. */
static inline void hang_back(void)
{
    if (stage.expected == IGNORES)
        idle(work_ms[IGNORES] + 2);
}

static inline void follow(void)
{
    if (stage.expected == AWAITS)
        paper_await("%s", stage.name);
    else
        paper_ignore("%s", stage.name);
    paper_work(work_ms[stage.expected]);
}

/* Polls without the useful time that a tight loop would have. */
#define POLL(call, done)                                                                           \
    for (call; !(done); call)                                                                      \
    idle(0.5)
