#include "centre/prolog/child.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* False if the other end is still open at the deadline, or has more to say than fits. */
static bool read_until(int descriptor, int64_t deadline_ns, char *text, size_t size)
{
    for (size_t length = 0; length + 1 < size;) {
        int64_t left_ms = (deadline_ns - wp_monotonic_ns()) / WP_NS_PER_MS;
        if (poll(&(struct pollfd){descriptor, POLLIN}, 1, (int)WP_MAX(left_ms, 0)) <= 0)
            return false;
        ssize_t count = read(descriptor, text + length, size - 1 - length);
        if (count <= 0)
            return count == 0;
        length += (size_t)count;
        text[length] = '\0';
    }
    return false;
}

bool wp_run_in_child(bool (*work)(void *context), void *context, int64_t patience_ns, char *text,
                     size_t size, wp_error *error)
{
    int ends[2], status = 0;
    *text = *error->text = '\0';
    signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return wp_fail(error, "cannot start a process: %s", strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        _exit(work(context) && fflush(stdout) == 0 ? 0 : 1);
    }
    close(ends[1]);
    bool has_ended = read_until(ends[0], wp_monotonic_ns() + patience_ns, text, size);
    close(ends[0]);
    if (!has_ended) {
        /* One that hangs in the kernel may not even die. */
        kill(child, SIGKILL);
        return wp_fail(error, "no answer within %g s", wp_seconds((double)patience_ns));
    }
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status))
        return wp_fail(error, "ended by signal %d", WTERMSIG(status));
    return status == 0;
}
