#include "cli/supervision/group_signal.h"

#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch system signals the processes of a job one after another. */
#define PATIENCE_NS (20 * WP_NS_PER_MS)
enum { ANSWER_TIMEOUT_MS = 2000 };

typedef struct {
    int question, signal_number, seen;
} message;

static _Noreturn void answer_questions(int socket)
{
    /* Under its parent's name, 'killall wattpath' would pass for a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    for (message asked; recv(socket, &asked, sizeof asked, 0) == sizeof asked;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, asked.signal_number);
        asked.seen = sigtimedwait(&wanted, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS}) > 0;
        send(socket, &asked, sizeof asked, MSG_NOSIGNAL);
    }
    _exit(0);
}

void wp_group_signal_start(wp_group_signal *child)
{
    *child = (wp_group_signal){.socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    child->pid = fork();
    if (child->pid == 0) {
        close(ends[0]);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    child->socket = ends[0];
}

bool wp_group_signal_saw(wp_group_signal *child, int signal_number)
{
    message asked = {++child->questions, signal_number, false};
    if (child->pid <= 0 || send(child->socket, &asked, sizeof asked, MSG_NOSIGNAL) < 0)
        return false;
    struct pollfd answer = {.fd = child->socket, .events = POLLIN};
    while (poll(&answer, 1, ANSWER_TIMEOUT_MS) > 0) {
        if (recv(child->socket, &asked, sizeof asked, 0) != sizeof asked)
            return false;
        if (asked.question == child->questions)
            return asked.seen;
    }
    /* The group was stopped, and only this process has been continued. */
    kill(child->pid, SIGCONT);
    return false;
}

void wp_group_signal_stop(wp_group_signal *child)
{
    if (child->pid > 0) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    if (child->socket >= 0)
        close(child->socket);
}
