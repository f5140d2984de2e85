/* Takes the steps that its arguments name. It builds with or without OpenMP, and WITHOUT_MPI. */
#include "paper.h"

#include <locale.h>
#include <signal.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef WITHOUT_MPI
#include <mpi.h>
#endif

enum { STEP_MS = 60 };

static int rank;

static void mark(bool on)
{
    /* A stop marker may go on to write a report, which is not measured. */
    if (!on)
        paper_measure(false);
#ifndef WITHOUT_MPI
    MPI_Pcontrol(on);
#elif defined(__clang__)
    omp_control_tool(on ? omp_control_tool_start : omp_control_tool_end, 0, NULL);
#endif
    if (on)
        paper_measure(true);
}

static void meet(void)
{
#ifndef WITHOUT_MPI
    static int count;
    paper_reach("met%d", ++count);
    PAPER_MPI(MPI_Barrier(MPI_COMM_WORLD));
    paper_await("met%d", count);
#endif
}

/* Odd ranks have twice the work of even ones, and a second thread thrice that of the first. */
static void work_unevenly(void)
{
    double first_ms = STEP_MS * (1 + rank % 2);
#ifdef _OPENMP
    static int count;
    paper_reach("fork%d", ++count);
#pragma omp parallel num_threads(2)
    {
        paper_await_openmp("fork%d", count);
        paper_work(first_ms * (1 + 2 * omp_get_thread_num()));
        paper_reach("join%d", count);
    }
    paper_await_openmp("join%d", count);
#else
    paper_work(3 * first_ms);
#endif
}

/* Prints the monotonic time, to show when this rank got here. */
static void tell_time(void)
{
    printf("time %f\n", paper_now_s());
    fflush(stdout);
}

static void take_step(const char *name)
{
    if (strcmp(name, "start") == 0 || strcmp(name, "stop") == 0)
        mark(strcmp(name, "start") == 0);
    else if (strcmp(name, "unmeasured") == 0)
        paper_measure(false);
    else if (strcmp(name, "uneven") == 0)
        work_unevenly();
    else if (strcmp(name, "lead") == 0)
        paper_work(rank == 0 ? 4 * STEP_MS : 0);
    else if (strcmp(name, "meet") == 0)
        meet();
    else if (strcmp(name, "time") == 0)
        tell_time();
    else if (strcmp(name, "buffer") == 0)
        fputs("the program's own line\n", stdout);
    else if (strcmp(name, "paper") == 0)
        paper_save();
    else if (strcmp(name, "leave") == 0)
        exit(3);
    else if (strcmp(name, "die") == 0)
        raise(SIGKILL);
    else if (strcmp(name, "locale") != 0 || !setlocale(LC_ALL, ""))
        abort();
}

int main(int count, char **arguments)
{
#ifndef WITHOUT_MPI
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    paper_begin(rank);
    for (int i = 1; i < count; i++)
        take_step(arguments[i]);
    paper_end();
#ifndef WITHOUT_MPI
    MPI_Finalize();
#endif
    return 0;
}
