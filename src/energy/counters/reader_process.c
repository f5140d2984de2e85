/* Starts lib/wattpath/sensor-reader, with a socket to it. */
#include "energy/counters/vendor.h"

#include "code/own_program.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

int wp_reader_process_start(char **words)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    /* It must not stand in for a standard stream that the program has closed. */
    int own = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int failure = own < 0 ? errno : wp_own_program_start("sensor-reader", words, ends[1]);
    close(ends[0]);
    close(ends[1]);
    if (failure && own >= 0)
        close(own);
    errno = failure;
    return failure ? -1 : own;
}
