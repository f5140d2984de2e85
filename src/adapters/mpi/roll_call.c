#include "adapters/mpi/roll_call.h"

#include "base/launcher.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define LOCAL_PATIENCE_NS (2 * WP_NS_PER_S)
#define FAR_PATIENCE_NS (30 * WP_NS_PER_S)

#define ADVICE "so this job runs without being measured. Start every rank with `wattpath run`"

/*
 * In a job on one node, each rank shows its presence by holding the name of an abstract socket.
 * That needs no message, and leaves nothing behind.
 */
static struct {
    bool by_name;
    uint64_t job;
    wp_launch launch;
    int socket;
} roll = {.socket = -1};

static bool identify_job(uint64_t *job)
{
    const char *name = getenv("PMIX_NAMESPACE"), *channel = getenv("PMI_FD");
    if (name) {
        *job = wp_hash_bytes(WP_HASH_SEED, name, strlen(name));
        return true;
    }
    /* Hydra names no job, but one process of its own has made all the ranks' channels. */
    int64_t descriptor;
    struct ucred maker;
    socklen_t size = sizeof maker;
    if (!channel || !wp_parse_integer(channel, &descriptor) ||
        getsockopt((int)descriptor, SOL_SOCKET, SO_PEERCRED, &maker, &size) != 0 || maker.pid <= 0)
        return false;
    *job = (uint64_t)maker.pid;
    return true;
}

static socklen_t name_of(int rank, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                          "wattpath/%" PRIx64 "/%d", roll.job, rank);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

void wp_roll_call_begin(void)
{
    roll.launch = wp_launch_from_environment();
    roll.by_name = roll.launch.size > 1 && roll.launch.local_size == roll.launch.size &&
                   identify_job(&roll.job);
    if (!roll.by_name)
        return;
    struct sockaddr_un address;
    socklen_t size = name_of(roll.launch.rank, &address);
    roll.socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (roll.socket >= 0 && bind(roll.socket, (struct sockaddr *)&address, size) != 0)
        wp_roll_call_end();
}

void wp_roll_call_end(void)
{
    if (roll.socket >= 0)
        close(roll.socket);
    roll.socket = -1;
}

/* The lowest rank that is present, or that is absent; the job's size if there is none. */
static int first_rank(bool present)
{
    /* A socket that is connected accepts no others, so this is not the one with the name. */
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), rank = 0;
    for (; rank < roll.launch.size; rank++) {
        struct sockaddr_un address;
        socklen_t size = name_of(rank, &address);
        if ((connect(probe, (struct sockaddr *)&address, size) == 0) == present)
            break;
    }
    if (probe >= 0)
        close(probe);
    return rank;
}

static bool call_by_name(void)
{
    int64_t deadline_ns = wp_monotonic_ns() + LOCAL_PATIENCE_NS;
    bool speaks = first_rank(true) == roll.launch.rank;
    int absent;
    while ((absent = first_rank(false)) < roll.launch.size && wp_monotonic_ns() < deadline_ns)
        wp_sleep_ns(10 * WP_NS_PER_MS);
    if (absent < roll.launch.size && speaks)
        wp_warn("rank %d has no wattpath, " ADVICE, absent);
    return absent == roll.launch.size;
}

/* A non-blocking barrier matches no blocking collective of the program, and can be left behind. */
static bool call_by_message(MPI_Comm world)
{
    MPI_Request request;
    int done = 0, rank = 0;
    int64_t begin_ns = wp_monotonic_ns(), waited_ns = 0;
    PMPI_Ibarrier(world, &request);
    while (PMPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done &&
           (waited_ns = wp_monotonic_ns() - begin_ns) < FAR_PATIENCE_NS)
        if (waited_ns > WP_NS_PER_MS)
            wp_sleep_ns(100 * WP_NS_PER_US);
    PMPI_Comm_rank(world, &rank);
    if (!done && (rank == 0 || roll.launch.local_rank == 0))
        wp_warn("some ranks have no wattpath, " ADVICE);
    return done;
}

bool wp_roll_call(MPI_Comm world)
{
    return roll.by_name ? call_by_name() : call_by_message(world);
}
