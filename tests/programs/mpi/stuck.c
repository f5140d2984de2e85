/* Ranks that never finish, each in its own way. The tests find a line by its comment. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Too large to be sent before it is received. */
static char large[4 << 20];
static int rank, size, word;
static MPI_Comm reversed, half;

static void wait_for_requests(void)
{
    static MPI_Request requests[5];
    static MPI_Status statuses[5];
    static int sent;
    requests[0] = MPI_REQUEST_NULL;
    MPI_Irecv(&word, 1, MPI_INT, size - 1, 3, reversed, &requests[1]);
    MPI_Isend(&sent, 1, MPI_INT, MPI_PROC_NULL, 4, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(large, sizeof large, MPI_CHAR, 1, 5, MPI_COMM_WORLD, &requests[3]);
    MPI_Ibarrier(reversed, &requests[4]);
    MPI_Waitall(5, requests, statuses); /* waitall */
}

static void poll_for_ever(void)
{
    static MPI_Request request, none = MPI_REQUEST_NULL;
    MPI_Irecv(&word, 1, MPI_INT, 2, 6, MPI_COMM_WORLD, &request);
    for (int done = 0, nothing; !done;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* test */
        MPI_Test(&none, &nothing, MPI_STATUS_IGNORE);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        /* This keeps the trace short. */
        usleep(1000);
    }
}

static void each_in_another_call(void)
{
    if (rank == 0)
        MPI_Recv(&word, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* recv */
    if (rank == 1)
        MPI_Send(large, sizeof large, MPI_CHAR, size - 1, 8, reversed); /* send */
    if (rank == 2)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, half, MPI_STATUS_IGNORE); /* probe */
    if (rank == 3)
        wait_for_requests();
    if (rank == 4)
        MPI_Bcast(&word, 1, MPI_INT, 3, half); /* bcast */
    if (rank == 5)
        poll_for_ever();
    if (rank == 7)
        pause();
}

static void abort_beside_a_receive(void)
{
    if (rank == 0)
        MPI_Recv(&word, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* forsaken */
    while (access("go", F_OK) != 0)
        usleep(10000);
    MPI_Abort(MPI_COMM_WORLD, 3); /* abort */
}

static atomic_int handled;
static atomic_bool is_receiving;
static pthread_t main_thread;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void signal_main_thread(void)
{
    int before = handled;
    /* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread,cert-pos44-c): it is handled. */
    pthread_kill(main_thread, SIGTERM);
    while (handled == before)
        usleep(100);
}

enum { SIGNALS = 10, MOST_MESSAGES = 30000 };

static void *interrupt(void *unused)
{
    while (handled < SIGNALS)
        signal_main_thread();
    while (!is_receiving)
        usleep(1000);
    usleep(50000);
    signal_main_thread();
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, half);
    return unused;
}

/* For two ranks. Each message has the next tag. The last signal finds a receive that then returns.
 */
static void carry_on_after_signals(void)
{
    signal(SIGTERM, count_signal);
    main_thread = pthread_self();
    pthread_t other;
    pthread_create(&other, NULL, interrupt, NULL);
    int tag = 0;
    for (; handled < SIGNALS; tag++) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, tag % MOST_MESSAGES, &word, 1, MPI_INT, 0,
                     tag % MOST_MESSAGES, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        if (tag % 64 == 0)
            usleep(1000);
    }
    is_receiving = true;
    MPI_Recv(&word, 1, MPI_INT, 1 - rank, 0, half, MPI_STATUS_IGNORE);
    pthread_join(other, NULL);
    if (rank == 0)
        printf("%d\n", tag);
}

int main(int count, char **arguments)
{
    int carries_on = strcmp(arguments[1], "carry-on") == 0, provided;
    MPI_Init_thread(&count, &arguments, carries_on ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 4, rank, &half); /* split */
    if (carries_on) {
        carry_on_after_signals();
    } else {
        printf("ready %d %d\n", rank, (int)getpid());
        fflush(stdout);
        (strcmp(arguments[1], "abort") == 0 ? abort_beside_a_receive : each_in_another_call)();
    }
    MPI_Finalize(); /* finalize */
    return 0;
}
