#include "cli/printing/messages.h"

#include "analysis/parts/safe_text.h"
#include "base/clock.h"
#include "base/log.h"
#include "cli/centre/task.h"
#include "launch/launcher.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static void complain(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    char *safe = wp_safe_text(text, WP_TEXT_PRINTABLE);
    wp_warn("%s", safe ? safe : "out of memory");
    free(safe);
}

void wp_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

/* Long enough for a launcher to pass a message on, and to end a job in which one rank failed. */
#define DELIVERY_NS (200 * WP_NS_PER_MS)
#define JOB_END_NS (5 * WP_NS_PER_S)

static wp_launch launch = {-1, -1, -1, -1};

void wp_refuse_for_whole_job(void)
{
    launch = wp_launch_from_environment();
}

/* The connection to MPICH's launcher, or -1. */
static int hydra_socket(void)
{
    return getenv("MPI_LOCALNRANKS") ? wp_launch_number("PMI_FD") : -1;
}

/* Unless it is told, it lets ranks that found no fault wait in MPI_Init for ever. */
static void tell_hydra_to_abort(int status)
{
    if (launch.size <= 1 || hydra_socket() < 0)
        return;
    char request[64];
    int length = snprintf(request, sizeof request, "cmd=abort exitcode=%d\n", status);
    wp_sleep_ns(DELIVERY_NS);
    if (send(hydra_socket(), request, (size_t)length, MSG_NOSIGNAL) == length)
        wp_sleep_ns(JOB_END_NS);
}

/* A launcher may end the job when the first rank fails, so a silent one must not be first. */
static bool another_rank_has_spoken(void)
{
    if (launch.rank <= 0 || launch.local_rank == 0)
        return false;
    bool failure_ends_job = getenv("OMPI_COMM_WORLD_RANK") || hydra_socket() >= 0;
    wp_sleep_ns(failure_ends_job ? JOB_END_NS : WP_NS_PER_S);
    /* To be still here then means that the fault is in this rank's own command line. */
    return !failure_ends_job;
}

void wp_refuse(int status, const char *format, ...)
{
    if (!another_rank_has_spoken()) {
        va_list arguments;
        va_start(arguments, format);
        complain(format, arguments);
        va_end(arguments);
        wp_task_run_unmeasured();
        tell_hydra_to_abort(status);
    }
    exit(status);
}

int wp_finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    wp_complain("cannot write to standard output: %s", strerror(errno));
    return WP_EXIT_FAILURE;
}
