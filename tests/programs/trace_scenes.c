/* Small scenes for the tests of the trace: trace_scenes SCENE [COUNT] */
#include <dirent.h>
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank, size;
static long count;

static void calls(long how_many)
{
    for (int unused; how_many > 0; how_many--) {
        errno = EDOM;
        MPI_Comm_rank(MPI_COMM_WORLD, &unused);
        if (errno != EDOM)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void send_messages(MPI_Comm reversed)
{
    int data[16] = {0};
    MPI_Request request;
    MPI_Send(data, 3, MPI_INT, 0, 11, reversed);
    MPI_Send(data, 5, MPI_INT, 1, 12, MPI_COMM_WORLD);
    MPI_Send(data, 6, MPI_INT, 0, 13, reversed);
    MPI_Send_init(data, 7, MPI_INT, 0, 14, reversed, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

static void receive_messages(MPI_Comm reversed)
{
    int data[2][16];
    MPI_Request requests[2];
    MPI_Recv(data, 16, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
    MPI_Irecv(data[0], 16, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Irecv(data[1], 16, MPI_INT, 1, 13, reversed, &requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Recv_init(data, 16, MPI_INT, MPI_ANY_SOURCE, 14, reversed, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);
}

static void messages(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    (rank == 0 ? send_messages : receive_messages)(reversed);
    double data[4] = {0};
    MPI_Bcast(data, 4, MPI_DOUBLE, 1, reversed);
    MPI_Comm_free(&reversed);
}

/* A token goes round the ranks, and its tag counts the laps. */
static void ring(void)
{
    for (int lap = 0; lap < count; lap++) {
        if (rank == 0) {
            usleep(2000);
            MPI_Send(NULL, 0, MPI_INT, 1, lap, MPI_COMM_WORLD);
        }
        MPI_Recv(NULL, 0, MPI_INT, (rank + size - 1) % size, lap, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        if (rank != 0)
            MPI_Send(NULL, 0, MPI_INT, (rank + 1) % size, lap, MPI_COMM_WORLD);
    }
}

static void print_resources(void)
{
    long pages = 0, descriptors = 0;
    char text[128];
    FILE *memory = fopen("/proc/self/statm", "r");
    if (memory && fgets(text, sizeof text, memory))
        pages = strtol(strchr(text, ' '), NULL, 10);
    DIR *open_files = opendir("/proc/self/fd");
    while (open_files && readdir(open_files))
        descriptors++;
    if (!memory || !open_files)
        abort();
    fclose(memory);
    closedir(open_files);
    printf("%ld %ld\n", pages * getpagesize(), descriptors);
}

static void *three_calls(void *unused)
{
    calls(3);
    return unused;
}

static void start_threads(long how_many)
{
    for (; how_many > 0; how_many -= 4) {
        pthread_t started[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&started[i], NULL, three_calls, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(started[i], NULL);
    }
}

static void measure_growth(void (*work)(long))
{
    work(count / 10);
    print_resources();
    work(count - count / 10);
    print_resources();
}

static void threads(void)
{
    measure_growth(start_threads);
}

static void many(void)
{
    measure_growth(calls);
}

static void limited(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000000, 1000000});
    calls(count);
}

/* The child's only thread ends as a thread, and then the process exits. */
static void *fork_and_return(void *unused)
{
    calls(2);
    pid_t child = fork();
    if (child > 0)
        waitpid(child, NULL, 0);
    return unused;
}

static void forks(void)
{
    calls(5);
    pthread_t thread;
    pthread_create(&thread, NULL, fork_and_return, NULL);
    pthread_join(thread, NULL);
}

static void paused(void)
{
    calls(1);
    usleep(100000);
    MPI_Pcontrol(0);
    calls(10);
    usleep(400000);
    MPI_Pcontrol(1);
    calls(1);
    usleep(100000);
}

static void sleeps(void)
{
    usleep(300000);
}

static void aborts(void)
{
    calls(count);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void killed(void)
{
    calls(count);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"messages", messages}, {"ring", ring},       {"threads", threads},
                  {"many", many},         {"limited", limited}, {"forks", forks},
                  {"paused", paused},     {"sleeps", sleeps},   {"aborts", aborts},
                  {"killed", killed}};
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return MPI_Finalize();
}
