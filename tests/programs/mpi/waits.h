/*
 * Keeps the waiting inside MPI calls out of a program's unplanned time (see paper.h).
 *
 * The time around a whole call would not do: a thread can lose its core on the way in or out, and
 * that is rightly useful. So the program watches for signs of waiting within the call: a yield of
 * the core, or a call of wattpath's own to a PMPI function. From the first sign to the last is
 * inside what wattpath times, wherever the thread is held up. A wait without such signs, or in a
 * function that is missing here, stays unplanned, which only blunts the check.
 */
#pragma once

#include "common.h"

/* Every argument is an integer or a pointer, and none of the functions has more than these. */
#define WORDS                                                                                      \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
typedef int any_function(WORDS);

/* The library calls some of these functions from within others. */
static __thread int call_depth;
static __thread bool has_waited;

static inline void enter_call(void)
{
    if (call_depth++ == 0)
        has_waited = false;
}

static inline void leave_call(void)
{
    call_depth--;
}

static inline void begin_wait(void)
{
    if (call_depth == 0 || !has_waited)
        paper_count_unplanned();
    has_waited = true;
}

#define AROUND(symbol, before, after)                                                              \
    any_function around_##symbol __asm__(#symbol);                                                 \
    int around_##symbol(WORDS)                                                                     \
    {                                                                                              \
        static __thread any_function *next;                                                        \
        before();                                                                                  \
        if (!next)                                                                                 \
            next = (any_function *)dlsym(RTLD_NEXT, #symbol);                                      \
        int result = next(a, b, c, d, e, f, g, h, i, j, k, l);                                     \
        after();                                                                                   \
        return result;                                                                             \
    }

#define WAITS_IN(name)                                                                             \
    AROUND(MPI_##name, enter_call, leave_call)                                                     \
    AROUND(PMPI_##name, begin_wait, paper_resume_unplanned)

AROUND(sched_yield, begin_wait, paper_resume_unplanned)
// clang-format off
WAITS_IN(Send) WAITS_IN(Bsend) WAITS_IN(Ssend) WAITS_IN(Rsend) WAITS_IN(Isend) WAITS_IN(Issend)
WAITS_IN(Recv) WAITS_IN(Irecv) WAITS_IN(Mrecv) WAITS_IN(Sendrecv) WAITS_IN(Sendrecv_replace)
WAITS_IN(Probe) WAITS_IN(Iprobe) WAITS_IN(Mprobe) WAITS_IN(Improbe) WAITS_IN(Start)
WAITS_IN(Startall) WAITS_IN(Wait) WAITS_IN(Waitall) WAITS_IN(Waitany) WAITS_IN(Waitsome)
WAITS_IN(Test) WAITS_IN(Testall) WAITS_IN(Testany) WAITS_IN(Testsome) WAITS_IN(Request_get_status)
WAITS_IN(Parrived) WAITS_IN(Comm_create) WAITS_IN(Comm_create_group)
WAITS_IN(Comm_create_from_group) WAITS_IN(Comm_dup) WAITS_IN(Comm_dup_with_info) WAITS_IN(Comm_free)
WAITS_IN(Comm_split) WAITS_IN(Comm_split_type) WAITS_IN(Intercomm_create) WAITS_IN(Intercomm_merge)
WAITS_IN(Cart_create) WAITS_IN(Cart_sub) WAITS_IN(Graph_create) WAITS_IN(Dist_graph_create)
WAITS_IN(Dist_graph_create_adjacent) WAITS_IN(File_open) WAITS_IN(File_close)
WAITS_IN(File_set_view) WAITS_IN(File_read_at) WAITS_IN(File_read_all) WAITS_IN(File_write_at)
WAITS_IN(File_write_at_all) WAITS_IN(File_iwrite_at_all) WAITS_IN(File_write_at_all_begin)
WAITS_IN(File_write_at_all_end) WAITS_IN(File_write_ordered) WAITS_IN(Win_allocate)
WAITS_IN(Win_free) WAITS_IN(Win_fence) WAITS_IN(Win_flush) WAITS_IN(Win_post) WAITS_IN(Win_start)
WAITS_IN(Win_complete) WAITS_IN(Win_wait) WAITS_IN(Win_test) WAITS_IN(Win_lock)
WAITS_IN(Win_lock_all) WAITS_IN(Win_unlock) WAITS_IN(Win_unlock_all) WAITS_IN(Barrier)
WAITS_IN(Bcast) WAITS_IN(Scatter) WAITS_IN(Scatterv) WAITS_IN(Reduce) WAITS_IN(Gather)
WAITS_IN(Gatherv) WAITS_IN(Allreduce) WAITS_IN(Allgather) WAITS_IN(Allgatherv) WAITS_IN(Alltoall)
WAITS_IN(Alltoallv) WAITS_IN(Alltoallw) WAITS_IN(Reduce_scatter) WAITS_IN(Reduce_scatter_block)
WAITS_IN(Scan) WAITS_IN(Exscan) WAITS_IN(Neighbor_allgather) WAITS_IN(Neighbor_allgatherv)
WAITS_IN(Neighbor_alltoall) WAITS_IN(Neighbor_alltoallv) WAITS_IN(Neighbor_alltoallw)
WAITS_IN(Ibarrier) WAITS_IN(Iallreduce)
    // clang-format on
