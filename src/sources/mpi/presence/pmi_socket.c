#include "sources/mpi/presence/pmi_socket.h"

#include "base/text.h"
#include "launch/launcher.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* A message of PMI-1 is a line. One of PMI-2 follows its length, in a field of this width. */
enum { LENGTH_WIDTH = 6 };

int wp_pmi_socket(void)
{
    int descriptor = wp_launch_number("PMI_FD");
    struct stat status;
    bool is_socket = descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
    return is_socket ? descriptor : -1;
}

pid_t wp_pmi_server_process(void)
{
    struct ucred maker;
    socklen_t size = sizeof maker;
    return getsockopt(wp_pmi_socket(), SOL_SOCKET, SO_PEERCRED, &maker, &size) == 0 ? maker.pid : 0;
}

/* After a transfer has failed. The MPI may have made the socket non-blocking. */
static bool may_retry(int descriptor, short events)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, -1);
    return true;
}

bool wp_pmi_send(int descriptor, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(descriptor, data + done, size - done, MSG_NOSIGNAL);
        if (count >= 0)
            done += (size_t)count;
        else if (!may_retry(descriptor, POLLOUT))
            return false;
    }
    return true;
}

/* Reads exactly `size` bytes, and ends the string behind them. */
static bool receive(int descriptor, char *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(descriptor, text + done, size - done, 0);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || !may_retry(descriptor, POLLIN))
            return false;
    }
    text[size] = '\0';
    return true;
}

static bool receive_line(int descriptor, char reply[WP_PMI_MESSAGE_SIZE])
{
    for (size_t i = 0; i + 1 < WP_PMI_MESSAGE_SIZE && receive(descriptor, reply + i, 1); i++)
        if (reply[i] == '\n')
            return true;
    return false;
}

static bool receive_counted(int descriptor, char reply[WP_PMI_MESSAGE_SIZE])
{
    int64_t length;
    return receive(descriptor, reply, LENGTH_WIDTH) && wp_parse_integer(reply, &length) &&
           length >= 0 && length < WP_PMI_MESSAGE_SIZE &&
           receive(descriptor, reply, (size_t)length);
}

bool wp_pmi_ask(int descriptor, int version, const char *request, char reply[WP_PMI_MESSAGE_SIZE])
{
    /* In one piece, since Slurm takes each read for a whole request. */
    char message[WP_PMI_MESSAGE_SIZE + LENGTH_WIDTH];
    if (version == 1)
        snprintf(message, sizeof message, "%s\n", request);
    else
        snprintf(message, sizeof message, "%-*zu%s", LENGTH_WIDTH, strlen(request), request);
    return wp_pmi_send(descriptor, message, strlen(message)) &&
           (version == 1 ? receive_line : receive_counted)(descriptor, reply);
}
