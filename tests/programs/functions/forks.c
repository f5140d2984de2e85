/* Calls a function once, and has it called in children that are made in three ways. */
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void work(void)
{
    usleep(1000);
}

static int outlive(pid_t child)
{
    if (child == 0) {
        work();
        work();
        _exit(0);
    }
    int status;
    return waitpid(child, &status, 0) != child || status != 0;
}

int main(void)
{
    work();
    return outlive(fork()) || outlive(_Fork()) ||
           outlive((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}
