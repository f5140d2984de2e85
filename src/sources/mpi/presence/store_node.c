#include "base/hash.h"
#include "launch/launcher.h"
#include "sources/mpi/presence/pmi_socket.h"
#include "sources/mpi/presence/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct {
    uint64_t job;   /* 0 if nothing tells this job from another */
    int sockets[2]; /* a rank puts at most two keys */
    size_t count;
} own;

static bool mix_in(uint64_t *hash, const char *variable)
{
    const char *text = getenv(variable);
    if (text)
        *hash = wp_hash_bytes(*hash, text, strlen(text) + 1);
    return text;
}

static uint64_t identify_job(void)
{
    /* Hydra names no job, but one process of its own has made all the ranks' sockets. */
    pid_t server = wp_pmi_server_process();
    uint64_t job = wp_hash_word(WP_HASH_SEED, (uint64_t)server);
    bool is_unique = server > 0;
    const char *names[] = {"PMIX_NAMESPACE", "PMI_PORT", "PALS_APID", "SLURM_STEP_ID"};
    for (size_t i = 0; i < WP_COUNT_OF(names); i++)
        is_unique |= mix_in(&job, names[i]);
    mix_in(&job, "SLURM_JOB_ID");
    mix_in(&job, "PMI_SPAWNED");
    return is_unique ? job : 0;
}

/* Gives a socket that is bound or connected to the key's name, or -1. */
static int open_name(int rank, const char *key, __typeof__(bind) *attach)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s/%" PRIx64 "/%d",
                          key, own.job, rank);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    int descriptor = own.job ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (descriptor < 0 || attach(descriptor, (struct sockaddr *)&address, size) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

static void put(const char *key)
{
    if (own.count == WP_COUNT_OF(own.sockets))
        return;
    if (!own.job)
        own.job = identify_job();
    int descriptor = open_name(wp_launch_from_environment().rank, key, bind);
    if (descriptor >= 0)
        own.sockets[own.count++] = descriptor;
}

static bool has(int rank, const char *key)
{
    int probe = open_name(rank, key, connect);
    if (probe >= 0)
        close(probe);
    return probe >= 0;
}

const wp_store wp_node_store = {put, has};

void wp_node_store_clear(void)
{
    while (own.count)
        close(own.sockets[--own.count]);
}
