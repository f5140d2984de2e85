#include "base/compiler.h"
#include "base/text.h"
#include "launch/launcher.h"
#include "sources/mpi/presence/pmi_socket.h"
#include "sources/mpi/presence/store.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define VALUE "value=present"

static struct {
    int descriptor, version, rank;
    ino_t inode;
    char job[257];
} server;

static ino_t inode_of(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

static bool ask(const char *request, char reply[WP_PMI_MESSAGE_SIZE])
{
    /* An MPI that has ended has closed the socket, and the number may be the program's by now. */
    return inode_of(server.descriptor) == server.inode &&
           wp_pmi_ask(server.descriptor, server.version, request, reply);
}

static void learn_job(const char *request, const char *field)
{
    char reply[WP_PMI_MESSAGE_SIZE], *name = ask(request, reply) ? strstr(reply, field) : NULL;
    if (!name)
        return;
    name += strlen(field);
    wp_copy_text(server.job, WP_MIN(sizeof server.job, strcspn(name, " ;\n") + 1), name);
}

/* That of the MPI's PMI client. The variables of an enclosing launch may name another. */
static int own_rank(void)
{
    int rank = wp_launch_number("PMI_RANK");
    return rank >= 0 ? rank : wp_launch_from_environment().rank;
}

void wp_pmi_store_open(int descriptor, int version)
{
    server.descriptor = descriptor;
    server.version = version;
    server.rank = own_rank();
    server.inode = inode_of(descriptor);
    if (version == 1)
        learn_job("cmd=get_my_kvsname", " kvsname=");
    else
        learn_job("cmd=job-getid;", ";jobid=");
}

void wp_pmi_store_move(int descriptor)
{
    server.descriptor = descriptor;
}

static void put(const char *key)
{
    char request[WP_PMI_MESSAGE_SIZE], reply[WP_PMI_MESSAGE_SIZE];
    if (server.version == 1)
        snprintf(request, sizeof request, "cmd=put kvsname=%s key=%s-%d " VALUE, server.job, key,
                 server.rank);
    else
        snprintf(request, sizeof request, "cmd=kvs-put;key=%s-%d;" VALUE ";", key, server.rank);
    if (*server.job)
        ask(request, reply);
}

static bool has(int rank, const char *key)
{
    char request[WP_PMI_MESSAGE_SIZE], reply[WP_PMI_MESSAGE_SIZE];
    snprintf(request, sizeof request,
             server.version == 1 ? "cmd=get kvsname=%s key=%s-%d"
                                 : "cmd=kvs-get;jobid=%s;srcid=-1;key=%s-%d;",
             server.job, key, rank);
    /* Hydra ends the job if it is asked about another. */
    return *server.job && ask(request, reply) && strstr(reply, VALUE);
}

const wp_store wp_pmi_store = {put, has};
