#include "cli/centre/task.h"

#include "centre/environment.h"

#include <signal.h>
#include <unistd.h>

static struct {
    char **command, **variables;
    sigset_t mask;
    struct sigaction on_child;
} task;

void wp_task_remember(char **command)
{
    task.command = command;
    task.variables = wp_users_variables(environ);
    sigprocmask(SIG_SETMASK, NULL, &task.mask);
    sigaction(SIGCHLD, NULL, &task.on_child);
}

void wp_task_run_unmeasured(void)
{
    if (!task.variables)
        return;
    sigaction(SIGCHLD, &task.on_child, NULL);
    sigprocmask(SIG_SETMASK, &task.mask, NULL);
    execve(task.command[0], task.command, task.variables);
}
