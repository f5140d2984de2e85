/* What the MPI test programs share. */
#pragma once

#include "declared.h"
#include "paper.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define WORLD MPI_COMM_WORLD

static int rank, ranks;

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s:%d: %s does not hold\n", rank, file, line, condition);
    _exit(1);
}

typedef struct {
    const char *name;
    void (*play)(void);
} named_scene;

static inline void play_named(const char *name, const named_scene *scenes, int count)
{
    int chosen = 0;
    while (strcmp(scenes[chosen].name, name) != 0)
        REQUIRE(++chosen < count);
    scenes[chosen].play();
}

static inline void start_mpi(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    REQUIRE(provided >= thread_level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
}

/* All ranks, last first: a rank's number in it is not its number in the world. */
static inline MPI_Comm reversed_world(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    return reversed;
}

/* Joins the even ranks to the odd ones. World rank r is rank r / 2 of its group. */
static inline MPI_Comm evens_and_odds(void)
{
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 77, &both);
    MPI_Comm_free(&half);
    return both;
}

static inline int sleep_in_query(void *milliseconds, MPI_Status *status)
{
    paper_count_unplanned();
    paper_sleep(*(double *)milliseconds * paper_stretch());
    paper_resume_unplanned();
    *(double *)milliseconds = 0;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static inline int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static inline int cancel_nothing(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* Lets time pass inside MPI_Wait, which is neither useful nor a wait for anybody. */
static inline void idle(double milliseconds)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Grequest_start(sleep_in_query, free_nothing, cancel_nothing, &milliseconds, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
}

#ifdef MPICH
/* MPICH polls UCX and never yields, so with more ranks than cores each message costs a time slice.
 */
unsigned ucp_worker_progress(void *worker) // NOLINT(misc-definitions-in-headers)
{
    static __thread unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(worker);
    if (!events)
        sched_yield();
    return events;
}
#endif
