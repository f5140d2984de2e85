/*
 * OpenMP constructs and named regions in a known order, with or without MPI. The first argument
 * names the scene, and a second keeps it from starting MPI. Threads sleep for their work, and the
 * tests find a line by its comment.
 */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wattpath.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static int rank;

static void work(int steps)
{
    nanosleep(&(struct timespec){0, steps * 30000000L}, NULL);
}

/* The path goes through rank 0's worker, rank 0's main thread, and then the last rank's worker. */
static void relay(void)
{
    wattpath_region_begin("first");
#pragma omp parallel num_threads(2) /* first region */
    work(rank == 0 && omp_get_thread_num() == 1 ? 4 : 1);
    wattpath_region_begin("second");
    wattpath_region_end("first");
    work(rank == 0 ? 3 : 0);
    int is_last = 1;
#ifdef WITH_MPI
    static char message[48];
    if (rank == 0)
        MPI_Send(message, sizeof message, MPI_CHAR, 1, 7, MPI_COMM_WORLD); /* send */
    else
        MPI_Recv(message, sizeof message, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    is_last = rank == 1;
#endif
#pragma omp parallel num_threads(2) /* second region */
    work(is_last && omp_get_thread_num() == 1 ? 5 : 1);
    wattpath_region_end("second");
    work(2);
}

static void constructs(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        work(1);
#pragma omp barrier
#pragma omp master
        {
            for (int i = 0; i < 4; i++) {
#pragma omp task /* task */
                work(1);
            }
#pragma omp taskwait
#pragma omp task untied
            {
#pragma omp taskyield
                work(1);
            }
        }
    }
}

static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
        work(omp_get_thread_num());
    }
}

#ifdef WITH_MPI
static void reduce_in_parallel(void *in, void *out, int *count,
                               MPI_Datatype *type) /* NOLINT: MPI's signature */
{
    (void)in, (void)out, (void)count, (void)type;
#pragma omp parallel num_threads(2)
    work(0);
}

static void callback(void)
{
    MPI_Op operation;
    int own = 0, all;
    MPI_Op_create(reduce_in_parallel, 1, &operation);
    work(3 * rank);
    MPI_Allreduce(&own, &all, 1, MPI_INT, operation, MPI_COMM_WORLD);
}

static void stopped_by_worker(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        work(3);
        MPI_Pcontrol(0);
    } else {
        work(6 * rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Not safe by the letter, but common. */
static void finish(int number)
{
    MPI_Finalize(); /* NOLINT(bugprone-signal-handler) */
    _exit(number != SIGALRM);
}

static void finished_by_signal(void)
{
    signal(SIGALRM, finish);
    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM, ._sigev_un._tid = gettid()};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20000000}}, NULL);
    for (;;) {
        wattpath_region_begin("short");
        wattpath_region_end("short");
    }
}

/* One worker waits while MPI starts, and another works. */
static void started_in_region(void)
{
    static atomic_bool has_started;
#pragma omp parallel num_threads(3)
    {
        int provided, own = omp_get_thread_num();
        if (own == 0) {
            work(1);
            MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
            has_started = true;
        }
        do
            work(own == 2);
        while (own == 2 && !has_started);
#pragma omp barrier
        work(3 - own);
#pragma omp barrier
        work(1 + (own == 0));
    }
    work(1);
    MPI_Finalize();
}

/* The workers are at the closing barrier before MPI starts, and only tasks call them out. */
static void started_before_tasks(void)
{
#pragma omp parallel num_threads(3)
#pragma omp master
    {
        int provided;
        work(1);
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        for (int i = 0; i < 2; i++) {
#pragma omp task
            work(3);
        }
        work(5);
    }
    work(1);
    MPI_Finalize();
}

/* The workers are new in the first such region, and known in the second. */
static void resumed_in_region(void)
{
    for (int round = 0; round < 2; round++) {
        MPI_Pcontrol(0);
#pragma omp parallel num_threads(3)
        {
#pragma omp master
            {
                work(1);
                MPI_Pcontrol(1);
            }
            work(3);
        }
        work(1);
    }
}

static void *work_and_stop(void *unused)
{
    for (int round = 0; round < 3; round++) {
        MPI_Pcontrol(1);
        work(1);
        MPI_Pcontrol(0);
        work(1);
    }
#pragma omp parallel num_threads(1)
    work(1);
    MPI_Pcontrol(1);
    work(1);
    return unused;
}

/* The thread's first event comes while time stands still, and its work before that counts. */
static void met_while_stopped(void)
{
    pthread_t thread;
    work(1);
    pthread_create(&thread, NULL, work_and_stop, NULL);
    pthread_join(thread, NULL);
}

static void paused(void)
{
    for (int round = 0; round < 3; round++) {
        MPI_Pcontrol(round != 1);
#pragma omp parallel num_threads(2)
        work(1 + omp_get_thread_num());
        work(1);
    }
}
#endif

static int fibonacci(int n) /* NOLINT(misc-no-recursion) */
{
    int first = n, second = 0;
    if (n < 2) {
        work(n == 0);
        return n;
    }
#pragma omp task untied shared(first)
    first = fibonacci(n - 1);
#pragma omp task untied shared(second)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

static void untied(void)
{
#pragma omp parallel num_threads(3)
#pragma omp single
    fibonacci(7);
}

static void *work_and_fork(void *unused)
{
    work(2);
#pragma omp parallel num_threads(1)
    work(1);
    work(1);
    return unused;
}

static void own_threads(void)
{
    work_and_fork(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, work_and_fork, NULL);
    pthread_join(thread, NULL);
    work(1);
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals += number > 0;
}

/* Both threads get a signal while they wait. */
static void interrupted(void)
{
    static pthread_t threads[2];
    signal(SIGUSR1, count_signal);
#pragma omp parallel num_threads(2)
    {
        int own = omp_get_thread_num();
        threads[own] = pthread_self();
#pragma omp barrier
        if (own == 1) {
            work(2);
            pthread_kill(threads[0], SIGUSR1);
            work(1);
        }
    }
    work(2);
    pthread_kill(threads[1], SIGUSR1);
    work(1);
}

static void stuck(void)
{
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0) {
            work(2);
            printf("ready %d\n", (int)getpid());
            fflush(stdout);
            for (;;)
                pause();
        }
#pragma omp barrier /* stuck */
        work(1);
    }
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"relay", relay},
        {"constructs", constructs},
        {"nested", nested},
        {"stuck", stuck},
        {"untied", untied},
        {"own-threads", own_threads},
        {"interrupted", interrupted},
#ifdef WITH_MPI
        {"paused", paused},
        {"met-while-stopped", met_while_stopped},
        {"resumed-in-region", resumed_in_region},
        {"finished-by-signal", finished_by_signal},
        {"callback", callback},
        {"stopped-by-worker", stopped_by_worker},
#endif
    };
#ifdef WITH_MPI
    int provided;
    if (count > 2) {
        constructs();
        return 0;
    }
    if (count > 1 && strcmp(arguments[1], "started-in-region") == 0) {
        started_in_region();
        return 0;
    }
    if (count > 1 && strcmp(arguments[1], "started-before-tasks") == 0) {
        started_before_tasks();
        return 0;
    }
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (count > 1 && strcmp(arguments[1], scenes[i].name) == 0)
            scenes[i].play();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
