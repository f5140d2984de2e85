#include "cli/supervision/supervisor.h"

#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t only(int signal_number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal_number);
    return set;
}

/* A standard stream that the caller closed must not become one of ours, nor open in the child. */
static void plug_closed_streams(void)
{
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

/* The other end of a pipe must see it close when the program closes it. */
static void let_go_of_streams(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return;
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} inherited_signals;

static _Noreturn void become_program(char *const *command, int gate,
                                     const inherited_signals *inherited)
{
    /* SIGKILL cannot be passed on. If the parent is gone already, the gate says so. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char go;
    if (recv(gate, &go, sizeof go, 0) == sizeof go) {
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvp(command[0], command);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool wp_supervisor_prepare(wp_supervisor *supervisor, char *const *command)
{
    plug_closed_streams();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    inherited_signals inherited;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    /* Where SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);

    *supervisor = (wp_supervisor){.pid = fork(), .gate = ends[0]};
    if (supervisor->pid < 0)
        return false;
    if (supervisor->pid == 0) {
        close(ends[0]);
        become_program(command, ends[1], &inherited);
    }
    close(ends[1]);
    let_go_of_streams();
    wp_group_signal_start(&supervisor->group_signal);
    return true;
}

static void pass_on(wp_supervisor *supervisor, const siginfo_t *received)
{
    int number = received->si_signo;
    if (wp_group_signal_saw(&supervisor->group_signal, number) &&
        getpgid(supervisor->pid) == getpgrp()) {
        /* A repeat that came meanwhile was merged with the first in the idle child. */
        sigset_t same = only(number);
        if (number < SIGRTMIN && sigtimedwait(&same, NULL, &(struct timespec){0}) > 0)
            wp_group_signal_saw(&supervisor->group_signal, number);
    } else if (received->si_code == SI_QUEUE) {
        sigqueue(supervisor->pid, number, received->si_value);
    } else {
        kill(supervisor->pid, number);
    }
}

/* Takes in what has happened to the program. True once it has ended. */
static bool collect(wp_supervisor *supervisor, bool *stopped)
{
    struct rusage usage;
    while (wait4(supervisor->pid, &supervisor->status, WNOHANG | WUNTRACED | WCONTINUED, &usage) >
           0) {
        *stopped = WIFSTOPPED(supervisor->status);
        if (WIFEXITED(supervisor->status) || WIFSIGNALED(supervisor->status)) {
            supervisor->cpu_ns = wp_timeval_ns(usage.ru_utime) + wp_timeval_ns(usage.ru_stime);
            supervisor->peak_bytes = usage.ru_maxrss * 1024;
            return true;
        }
    }
    return false;
}

static bool is_pending(int signal_number)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, signal_number);
}

static void relay_signals(wp_supervisor *supervisor)
{
    sigset_t all;
    sigfillset(&all);
    for (bool stopped = false, stop_asked = false; !collect(supervisor, &stopped);) {
        /*
         * A shell waits for this process to stop after Ctrl-Z. But whoever stopped only the program
         * will continue only the program, so this one follows only if it was asked too.
         */
        if (stopped && stop_asked && !is_pending(SIGCONT)) {
            stop_asked = false;
            kill(getpid(), SIGSTOP);
        }
        siginfo_t received;
        int number = sigwaitinfo(&all, &received);
        if (number < 0 || number == SIGCHLD)
            continue;
        if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
            stop_asked = number != SIGCONT;
        supervisor->terminations += number == SIGTERM;
        pass_on(supervisor, &received);
    }
}

int wp_supervisor_run(wp_supervisor *supervisor)
{
    /* Only root may read the bytes of a process that has ended, but its parent inherits them. */
    wp_io_bytes before = wp_program_io(0, NULL);
    send(supervisor->gate, "", 1, MSG_NOSIGNAL);
    relay_signals(supervisor);
    supervisor->io = wp_io_between(before, wp_program_io(0, NULL));
    wp_group_signal_stop(&supervisor->group_signal);
    int cause = 0;
    if (recv(supervisor->gate, &cause, sizeof cause, MSG_DONTWAIT) != sizeof cause)
        cause = 0;
    close(supervisor->gate);
    return cause;
}

void wp_supervisor_exit(const wp_supervisor *supervisor)
{
    if (!WIFSIGNALED(supervisor->status))
        exit(WEXITSTATUS(supervisor->status));
    int number = WTERMSIG(supervisor->status);
    /* A core file of this process would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    kill(getpid(), number);
    sigset_t fatal = only(number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    /* The first process of a container cannot signal itself. This is how a shell would say it. */
    exit(128 + number);
}
