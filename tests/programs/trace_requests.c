/*
 * Messages and requests for the tests of the exports, on two ranks: trace_requests SCENE [COUNT]
 * No two messages of a scene have the same size, so a wrong pairing shows.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if MPI_VERSION < 4
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

#define WORLD MPI_COMM_WORLD
enum { MOST = 256, TAG = 7 };

static int rank;
static long count;
static char out[MOST], in[8][MOST];

static void send(int bytes, int tag)
{
    MPI_Send(out, bytes, MPI_CHAR, 1, tag, WORLD);
}

static void receive(int tag)
{
    char own[MOST];
    MPI_Recv(own, MOST, MPI_CHAR, 0, tag, WORLD, MPI_STATUS_IGNORE);
}

static void post(int from, int tag, MPI_Request *requests, int index)
{
    MPI_Irecv(in[index], MOST, MPI_CHAR, from, tag, WORLD, &requests[index]);
}

static void await(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* Sizes 1 to 9 on one envelope. */
static void send_kinds(void)
{
    MPI_Request requests[2];
    MPI_Barrier(WORLD);
    send(1, TAG);
    MPI_Isend(out, 2, MPI_CHAR, 1, TAG, WORLD, &requests[0]);
    MPI_Issend(out, 3, MPI_CHAR, 1, TAG, WORLD, &requests[1]);
    send(4, TAG);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Send_init(out, 5, MPI_CHAR, 1, TAG, WORLD, requests);
    MPI_Start(requests);
    send(6, TAG);
    await(requests);
    MPI_Request_free(requests);
    MPI_Isend(out, 7, MPI_CHAR, 1, TAG, WORLD, requests);
    MPI_Request_free(requests);
    send(8, TAG);
    send(9, TAG);
}

/* Each receive that is posted early ends after a later one. */
static void receive_kinds(void)
{
    MPI_Request requests[4];
    post(0, TAG, requests, 0);
    MPI_Cancel(requests);
    post(MPI_ANY_SOURCE, MPI_ANY_TAG, requests, 1);
    post(0, TAG, requests, 2);
    post(MPI_ANY_SOURCE, TAG, requests, 3);
    MPI_Barrier(WORLD);
    receive(TAG);
    for (int i = 3; i >= 0; i--)
        await(&requests[i]);
    MPI_Recv_init(in[0], MOST, MPI_CHAR, 0, MPI_ANY_TAG, WORLD, requests);
    MPI_Start(requests);
    receive(TAG);
    await(requests);
    MPI_Request_free(requests);
    MPI_Message message;
    MPI_Probe(0, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(0, TAG, WORLD, &message, MPI_STATUS_IGNORE);
    receive(TAG);
    MPI_Imrecv(in[0], MOST, MPI_CHAR, &message, requests);
    await(requests);
    post(0, TAG, requests, 0);
    for (int done = 0, index; !done;)
        MPI_Testany(1, requests, &index, &done, MPI_STATUS_IGNORE);
}

static void exchange(int bytes, int peer, MPI_Comm comm)
{
    MPI_Sendrecv(out, bytes + rank, MPI_CHAR, peer, TAG, in[0], MOST, MPI_CHAR, peer, TAG, comm,
                 MPI_STATUS_IGNORE);
}

static void kinds(void)
{
    (rank == 0 ? send_kinds : receive_kinds)();
    MPI_Comm reversed, both;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &both);
    exchange(10, 1 - rank, WORLD);
    exchange(12, rank, reversed);
    exchange(14, 0, both);
    exchange(16, 0, MPI_COMM_SELF);
    exchange(18, MPI_PROC_NULL, WORLD);
}

/* Small sends are complete at once, and so share a handle. */
static void shared(void)
{
    MPI_Request requests[4];
    for (int i = 0; rank == 1 && i < 4; i++)
        receive(TAG);
    if (rank == 1)
        return;
    for (int i = 0; i < 4; i++)
        MPI_Isend(out, 1 + i, MPI_CHAR, 1, TAG, WORLD, &requests[i]);
    MPI_Request nothing;
    MPI_Isend(out, 9, MPI_CHAR, MPI_PROC_NULL, TAG, WORLD, &nothing);
    await(&nothing);
    await(&requests[2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    /* Nobody waits for the last. */
}

static void collectives(void)
{
    MPI_Request requests[2];
    MPI_Ibcast(out, 3, MPI_CHAR, 1, WORLD, &requests[0]);
    MPI_Ibarrier(MPI_COMM_SELF, &requests[1]);
    await(&requests[1]);
    await(&requests[0]);
    MPI_Allreduce_init(out, in[0], 5, MPI_BYTE, MPI_BOR, WORLD, MPI_INFO_NULL, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        await(requests);
    }
    MPI_Request_free(requests);
}

static void in_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, argument);
    pthread_join(thread, NULL);
}

static void *pass(void *bytes)
{
    rank == 0 ? send((int)(long)bytes, TAG) : receive(TAG);
    return NULL;
}

static void *await_elsewhere(void *request)
{
    await(request);
    return NULL;
}

/* The other threads' records reach the file before the main thread's. */
static void turns(void)
{
    pass((void *)1);
    in_thread(pass, (void *)2);
    MPI_Request request;
    if (rank == 0)
        MPI_Isend(out, 3, MPI_CHAR, 1, TAG, WORLD, &request);
    else
        post(0, TAG, &request, 0);
    in_thread(pass, (void *)4);
    in_thread(await_elsewhere, &request);
    pass((void *)5);
}

static _Atomic int receivers;

static void *announce_and_receive(void *unused)
{
    receivers++;
    receive(TAG);
    return unused;
}

/* Two threads are in a receive of one envelope before either message is sent. */
static void race(void)
{
    pass((void *)1);
    pthread_t threads[2] = {0};
    for (int i = 0; rank == 1 && i < 2; i++)
        pthread_create(&threads[i], NULL, announce_and_receive, NULL);
    while (rank == 1 && receivers < 2)
        usleep(1000);
    usleep(300000);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 2; i++)
        rank == 0 ? send(2 + i, TAG) : (void)pthread_join(threads[i], NULL);
    pass((void *)4);
}

/* Only the receiver leaves a message out, and it posts another while it is stopped. */
static void stopped(void)
{
    MPI_Request request;
    for (int bytes = 1; rank == 0 && bytes <= 4; bytes++)
        send(bytes, TAG);
    if (rank == 0)
        return;
    receive(TAG);
    MPI_Pcontrol(0);
    post(MPI_ANY_SOURCE, MPI_ANY_TAG, &request, 0);
    MPI_Pcontrol(1);
    receive(TAG);
    await(&request);
    post(0, TAG, &request, 0);
    MPI_Pcontrol(0);
    await(&request);
    MPI_Pcontrol(1);
}

static void freed_receive(void)
{
    MPI_Request request;
    pass((void *)1);
    if (rank == 0) {
        send(2, TAG);
    } else {
        post(0, MPI_ANY_TAG, &request, 0);
        MPI_Request_free(&request);
    }
    pass((void *)3);
}

/* Each tag is used twice, a whole round apart. Here only neighbours differ in size. */
static void tags(void)
{
    for (long i = 0; i < 2 * count; i++)
        rank == 0 ? send((int)(i % 251), (int)(i % count)) : receive((int)(i % count));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"kinds", kinds}, {"shared", shared},   {"collectives", collectives},     {"turns", turns},
        {"race", race},   {"stopped", stopped}, {"freed_receive", freed_receive}, {"tags", tags}};
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    PMPI_Comm_rank(WORLD, &rank);
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return MPI_Finalize();
}
