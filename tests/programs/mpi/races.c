/*
 * Two threads of rank 0 use one tag, and rank 1 sees to it that their calls overlap, or do not.
 * The first argument names a scene, and the second how rank 0's main thread posts its part.
 */
#include "mpi/common.h"

#include <pthread.h>

enum { SHARED, INSIDE, ALSO_INSIDE, GO_ON, DONE, ALSO_DONE };

static bool is_persistent;

static void tell(int tag)
{
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, tag, WORLD);
}

static void hear(int tag)
{
    MPI_Recv(NULL, 0, MPI_INT, 1 - rank, tag, WORLD, MPI_STATUS_IGNORE);
}

static void tell_and_hear(int told, int heard)
{
    MPI_Sendrecv(NULL, 0, MPI_INT, 1, told, NULL, 0, MPI_INT, 1, heard, WORLD, MPI_STATUS_IGNORE);
}

static void *stay_in_send(void *unused)
{
    tell_and_hear(SHARED, DONE);
    return unused;
}

static void *stay_in_receive(void *unused)
{
    tell_and_hear(INSIDE, SHARED);
    tell(DONE);
    return unused;
}

static pthread_t begin(void *(*routine)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, NULL) == 0);
    return thread;
}

static MPI_Request post(bool sends)
{
    MPI_Request request;
    if (sends)
        (is_persistent ? MPI_Send_init : MPI_Isend)(NULL, 0, MPI_INT, 1, SHARED, WORLD, &request);
    else
        (is_persistent ? MPI_Recv_init : MPI_Irecv)(NULL, 0, MPI_INT, 1, SHARED, WORLD, &request);
    if (is_persistent)
        MPI_Start(&request);
    return request;
}

static void complete(MPI_Request request)
{
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    if (is_persistent)
        MPI_Request_free(&request);
}

static void sends(void)
{
    if (rank == 1) {
        hear(SHARED), tell(GO_ON), hear(SHARED), hear(GO_ON), tell(DONE);
        return;
    }
    pthread_t other = begin(stay_in_send);
    hear(GO_ON), complete(post(true)), tell(GO_ON);
    pthread_join(other, NULL);
}

/* The receive that was posted second is the first that wattpath hears of. */
static void receives(void)
{
    if (rank == 1) {
        hear(INSIDE), tell(GO_ON), hear(GO_ON), tell(SHARED), paper_sleep(50), tell(SHARED);
        hear(DONE);
        return;
    }
    pthread_t other = begin(stay_in_receive);
    hear(GO_ON);
    MPI_Request second = post(false);
    tell(GO_ON);
    pthread_join(other, NULL);
    complete(second);
}

/* Both wait, but the second message is sent only when the first has been taken. */
static void workers(void)
{
    if (rank == 1) {
        hear(INSIDE), hear(ALSO_INSIDE), tell(SHARED), hear(MPI_ANY_TAG), paper_sleep(50);
        tell(SHARED), hear(MPI_ANY_TAG);
        return;
    }
    pthread_t other = begin(stay_in_receive);
    tell_and_hear(ALSO_INSIDE, SHARED), tell(ALSO_DONE);
    pthread_join(other, NULL);
}

/* The main thread's requests are open while the other's calls run, but its calls are over. */
static void turns(void)
{
    if (rank == 1) {
        hear(SHARED), hear(SHARED), tell(DONE), hear(INSIDE), tell(SHARED), tell(SHARED);
        hear(DONE);
        return;
    }
    MPI_Request send = post(true), receive = post(false);
    pthread_join(begin(stay_in_send), NULL);
    pthread_join(begin(stay_in_receive), NULL);
    complete(receive), complete(send);
}

static void one_start(void)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int i = 0; i < 2; i++) {
        MPI_Recv_init(NULL, 0, MPI_INT, 1 - rank, SHARED, WORLD, &requests[i]);
        MPI_Send_init(NULL, 0, MPI_INT, 1 - rank, SHARED, WORLD, &requests[2 + i]);
    }
    for (int round = 0; round < 3; round++) {
        MPI_Startall(4, requests);
        MPI_Waitall(4, requests, statuses); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    }
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

int main(int count, char **words)
{
    const named_scene scenes[] = {{"sends", sends},
                                  {"receives", receives},
                                  {"workers", workers},
                                  {"turns", turns},
                                  {"one_start", one_start}};
    REQUIRE(count == 3);
    is_persistent = strcmp(words[2], "persistent") == 0;
    start_mpi(MPI_THREAD_MULTIPLE);
    play_named(words[1], scenes, COUNT_OF(scenes));
    return MPI_Finalize();
}
