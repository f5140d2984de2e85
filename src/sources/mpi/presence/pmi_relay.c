#include "sources/mpi/presence/pmi_relay.h"

#include "os/process.h"
#include "sources/mpi/presence/pmi_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct {
    bool running;
    pthread_t thread;
    void (*on_open)(void);
    int descriptor; /* the MPI's, which now leads to `client` */
    int client, server;
    int version;  /* 0 if the MPI's first words were no greeting */
    int requests; /* that the MPI has begun */
    bool awaits_reply;
} relay;

static int version_of(const char *greeting)
{
    if (strstr(greeting, "cmd=init pmi_version=1 ") == greeting)
        return 1;
    return strstr(greeting, "cmd=init pmi_version=2 ") == greeting ? 2 : 0;
}

/* The MPI has read the whole of the last reply, so the socket is free. */
static void begin_request(const char *text)
{
    if (relay.requests++ == 0) {
        relay.version = version_of(text);
        return;
    }
    /* The greeting takes one request in PMI-1, and two in PMI-2. */
    if (relay.requests == relay.version + 1) {
        wp_pmi_store_open(relay.server, relay.version);
        relay.on_open();
    }
}

static bool pass_on(int from, int to)
{
    char text[4096];
    ssize_t size = recv(from, text, sizeof text - 1, 0);
    if (size <= 0)
        return size < 0 && (errno == EINTR || errno == EAGAIN);
    text[size] = '\0';
    if (from == relay.client && !relay.awaits_reply)
        begin_request(text);
    relay.awaits_reply = from == relay.client;
    return wp_pmi_send(to, text, (size_t)size);
}

static void *run(void *unused)
{
    for (bool is_open = true; is_open;) {
        struct pollfd ends[] = {{.fd = relay.client, .events = POLLIN},
                                {.fd = relay.server, .events = POLLIN}};
        if (poll(ends, 2, -1) > 0)
            is_open = ends[0].revents ? pass_on(relay.client, relay.server)
                                      : pass_on(relay.server, relay.client);
    }
    /* If the server has gone, the MPI must see that too. */
    shutdown(relay.client, SHUT_RDWR);
    return unused;
}

/* Makes `descriptor` lead where `other` does, with the flags that it has. */
static void redirect(int descriptor, int other)
{
    fcntl(other, F_SETFL, fcntl(descriptor, F_GETFL));
    dup3(other, descriptor, fcntl(descriptor, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
}

bool wp_pmi_relay_start(int descriptor, void (*on_open)(void))
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    relay.on_open = on_open;
    relay.descriptor = descriptor;
    relay.client = pair[0];
    relay.server = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    relay.running = relay.server >= 0 && wp_start_quiet_thread(&relay.thread, run, NULL);
    if (relay.running) {
        redirect(descriptor, pair[1]);
    } else {
        close(relay.client);
        if (relay.server >= 0)
            close(relay.server);
    }
    close(pair[1]);
    return relay.running;
}

void wp_pmi_relay_stop(void)
{
    if (!relay.running)
        return;
    relay.running = false;
    shutdown(relay.client, SHUT_RDWR);
    pthread_join(relay.thread, NULL);
    /* An MPI that failed to start may have closed it. */
    if (wp_pmi_server_process() == getpid())
        redirect(relay.descriptor, relay.server);
    wp_pmi_store_move(relay.descriptor);
    close(relay.client);
    close(relay.server);
}
