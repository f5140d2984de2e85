/*
 * A TaskProlog can only set variables. It names this library in LD_AUDIT, so the loader starts it
 * before it has opened any library of the task's program, and it then turns the task into the
 * wattpath command. A program may bring an older C library, so this uses only long-standing calls.
 */
#include "base/compiler.h"
#include "centre/environment.h"
#include "centre/restart.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A static program passes the hook on to its children. */
static bool is_task(char *const *variables)
{
    const char *task = wp_variable_in(variables, "SLURM_TASK_PID");
    char own[16];
    snprintf(own, sizeof own, "%d", getpid());
    return task && strcmp(task, own) == 0;
}

/* A parallel debugger attaches to the task's process, and expects the program there. */
static bool is_traced(void)
{
    char status[1024] = "";
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool traced = read(descriptor, status, sizeof status - 1) > 0 &&
                  strstr(status, "\nTracerPid:") && !strstr(status, "\nTracerPid:\t0\n");
    close(descriptor);
    return traced;
}

/* The loader would end the program for want of a symbol that libwattpath.so needs. */
static bool has_older_c_library(void)
{
    char built_with[16];
    snprintf(built_with, sizeof built_with, "%d.%d", __GLIBC__, __GLIBC_MINOR__);
    return strverscmp(gnu_get_libc_version(), built_with) < 0;
}

/* Slurm calls a program by its path, and only then does a later execvp do the same. */
static bool is_called_by_path(wp_exec_call call)
{
    return call.file && strchr(call.file, '/') && strcmp(call.file, call.words[0]) == 0;
}

static void become_wattpath(char **command, char *const *variables)
{
    size_t count = 0;
    while (command[count])
        count++;
    char **words = calloc(count + 3, sizeof *words), **hidden = wp_hide_from_loader(variables);
    char *wattpath = (char *)wp_variable_in(variables, WP_CENTRE_COMMAND);
    if (words && hidden && wattpath) {
        words[0] = wattpath;
        words[1] = WP_CENTRE_ARGUMENT;
        memcpy(words + 2, command, count * sizeof *words);
        execve(wattpath, words, hidden);
    }
    free(words);
    free(hidden);
}

static __attribute__((constructor)) void take_task(int count, char **arguments, char **variables)
{
    (void)count;
    /* By any other name it could not take itself out, and would restart the program for ever. */
    const char *auditors = wp_variable_in(variables, "LD_AUDIT");
    if (!auditors || !strstr(auditors, WP_CENTRE_FOLDER))
        return;
    wp_exec_call call = wp_own_exec_call(arguments);
    if (is_task(variables) && is_called_by_path(call) && !isatty(STDIN_FILENO) && !is_traced() &&
        !has_older_c_library())
        become_wattpath(call.words, variables);
    /* Even an idle auditor makes some loaders bind every call slowly. */
    wp_restart_as_users(arguments, variables);
}

/* Some loaders complain of an auditor that declines. */
WP_EXPORT unsigned la_version(unsigned offered)
{
    (void)offered;
    return 1;
}
