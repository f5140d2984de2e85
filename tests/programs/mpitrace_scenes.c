/* Scenes that show the effects of mpitrace's variables. The first argument names one. */
#include "mpi/common.h"

#include <locale.h>
#include <signal.h>

#define OWN_FRAME __attribute__((noinline))

static double out[1000], in[1000];
static char **arguments;

static void sum(void)
{
    MPI_Allreduce(out, in, 4, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void broadcast(void)
{
    MPI_Bcast(out, 2, MPI_DOUBLE, 1, WORLD);
}

static void ring(void)
{
    for (int i = 0; i < 100; i++) {
        MPI_Request request;
        MPI_Isend(out, i < 60 ? 100 : 1, MPI_DOUBLE, (rank + 1) % ranks, 0, WORLD, &request);
        MPI_Recv(in, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 10; i++)
        sum();
}

/* The order of time in MPI is 3, 2, 4, 1, 0: the median is rank 4. */
static void staggered(void)
{
    const int sleeps_ms[] = {0, 200, 600, 800, 400};
    paper_sleep(sleeps_ms[rank % COUNT_OF(sleeps_ms)]);
    sum();
}

static void late_root(void)
{
    paper_sleep(rank == 1 ? 300 : 0);
    broadcast();
    paper_sleep(rank == 1 ? 300 : 0);
    sum();
}

static void communicators(void)
{
    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank / 2, rank, &pair);
    for (int i = 0; i < 3; i++)
        MPI_Barrier(pair);
    sum();
    MPI_Comm_free(&pair);
}

/* Each rank sends to the next one of the reversed world, which is the one before it. */
static void backwards(void)
{
    MPI_Comm reversed = reversed_world();
    int own = ranks - 1 - rank, next = (own + 1) % ranks, previous = (own + ranks - 1) % ranks;
    MPI_Sendrecv(out, 10, MPI_DOUBLE, next, 0, in, 99, MPI_DOUBLE, previous, 0, reversed,
                 MPI_STATUS_IGNORE);
    MPI_Request requests[2];
    MPI_Send_init(out, 5, MPI_DOUBLE, next, 0, reversed, &requests[0]);
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(in, 99, MPI_DOUBLE, MPI_ANY_SOURCE, 0, reversed, &requests[1]);
        MPI_Start(&requests[0]);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Reduce(out, in, 1, MPI_DOUBLE, MPI_SUM, 0, reversed);
    MPI_Comm_free(&reversed);
}

static void markers(void)
{
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);
    sum();
    MPI_Pcontrol(0);
    broadcast();
    paper_sleep(300);
    MPI_Pcontrol(1);
    sum();
    MPI_Pcontrol(0);
    MPI_Barrier(WORLD);
}

static void trace_markers(void)
{
    MPI_Barrier(WORLD);
    MPI_Pcontrol(101);
    sum();
    MPI_Pcontrol(100);
    broadcast();
}

static void each_second(void)
{
    MPI_Barrier(WORLD);
    paper_sleep(1000);
    sum();
    paper_sleep(1000);
    broadcast();
}

static void killed(void)
{
    each_second();
    MPI_Barrier(WORLD);
    raise(SIGKILL);
}

static OWN_FRAME void inner(void)
{
    REQUIRE(MPI_Bcast(out, 1, MPI_DOUBLE, 0, WORLD) == MPI_SUCCESS); /* place: inner */
}

static OWN_FRAME void outer(int count)
{
    for (int i = 0; i < count; i++)
        inner(); /* place: outer */
    out[0]++;
}

static void sites(void)
{
    outer(2); /* place: first */
    outer(3); /* place: second */
    inner();  /* place: third */
    void *library = dlopen(arguments[2], RTLD_NOW);
    REQUIRE(library && ((int (*)(void))dlsym(library, "meet_in_library"))());
}

static OWN_FRAME void give_up(void)
{
    if (rank == 1)
        MPI_Abort(WORLD, 7); /* place: abort */
    MPI_Barrier(WORLD);
}

static OWN_FRAME void blunder(void)
{
    if (rank == 1)
        REQUIRE(MPI_Send(out, 1, MPI_DOUBLE, 99, 0, WORLD) != MPI_SUCCESS); /* place: blunder */
    MPI_Barrier(WORLD);
}

static void stray_put(void)
{
    MPI_Win window;
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 1)
        MPI_Put(out, 1, MPI_DOUBLE, 99, 0, 1, MPI_DOUBLE, window); /* place: stray_put */
    MPI_Win_fence(0, window);
}

static void forgiven(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 20; i++)
        blunder();
}

static void file(void)
{
    MPI_File handle;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
    MPI_File_write_at(handle, (MPI_Offset)rank * 80, out, 10, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_seek(handle, 5000000000, MPI_SEEK_SET);
    MPI_File_close(&handle);
}

static void in_locale(void)
{
    REQUIRE(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',');
    ring();
}

int main(int count, char **words)
{
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"ring", ring},
                  {"staggered", staggered},
                  {"late_root", late_root},
                  {"communicators", communicators},
                  {"backwards", backwards},
                  {"markers", markers},
                  {"trace_markers", trace_markers},
                  {"each_second", each_second},
                  {"killed", killed},
                  {"sites", sites},
                  {"abort", give_up},
                  {"blunder", blunder},
                  {"stray_put", stray_put},
                  {"forgiven", forgiven},
                  {"file", file},
                  {"in_locale", in_locale}};
    arguments = words;
    start_mpi(getenv("WITH_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    int index = 0;
    while (index < COUNT_OF(scenes) && count > 1 && strcmp(scenes[index].name, words[1]) != 0)
        index++;
    REQUIRE(count > 1 && index < COUNT_OF(scenes));
    scenes[index].play(); /* place: main */
    MPI_Finalize();
    return 0;
}
