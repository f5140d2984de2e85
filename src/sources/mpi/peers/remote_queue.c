#include "sources/mpi/peers/remote_queue.h"

#include "ledger/overhead.h"
#include "sources/mpi/peers/job_clock.h"
#include "sources/mpi/peers/sizes.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_TAG = 0,
    /* A batch stays below the size at which MPIs wait for the receiver. */
    BATCH_LIMIT = 32,
    /* Older than this many, a send has nearly always finished, and testing it costs nothing. */
    RECENT_BATCHES = 32,
    PENDING_BATCH_LIMIT = 1 << 16,
    /* Much of a batch's cost falls where no clock of ours sees it. A longer time is a stall. */
    LEAST_COST_NS = 4000,
    MOST_COST_NS = 20000
};

typedef struct {
    int64_t job_ns, window_ns;
} heading;

typedef struct {
    wp_link link;
    MPI_Request request;
    heading heading;
    wp_chain_message chains[];
} outgoing;

wp_peer *wp_first_queued_peer;
int64_t wp_remote_cost_ns = LEAST_COST_NS, wp_remote_balance;

static struct {
    wp_list sent; /* the oldest first */
    size_t sent_count;
    bool is_listening;
    MPI_Request request;
    struct {
        heading heading;
        wp_chain_message chains[BATCH_LIMIT];
    } incoming;
} remote;

static void queue(wp_peer *peer)
{
    if (peer->is_queued)
        return;
    peer->is_queued = true;
    peer->next_queued = wp_first_queued_peer;
    wp_first_queued_peer = peer;
}

bool wp_remote_put(wp_peer *peer, const wp_chain_message *message)
{
    wp_chain_message *added = WP_ARRAY_ADD(peer->unsent);
    if (!added)
        return false;
    *added = *message;
    queue(peer);
    return true;
}

void wp_remote_tell_window(wp_peer *peer)
{
    if (peer->told_window_ns < WP_PEEK(wp_this_node_times->window_ns))
        queue(peer);
}

static bool is_done(MPI_Request *request, MPI_Status *status)
{
    int done = 0;
    return PMPI_Test(request, &done, status) == MPI_SUCCESS && done;
}

static void free_finished_sends(void)
{
    for (int tries = 0; tries < 2 && remote.sent_count >= RECENT_BATCHES; tries++) {
        outgoing *oldest = WP_CONTAINER_OF(wp_list_pop(&remote.sent), outgoing, link);
        if (!is_done(&oldest->request, MPI_STATUS_IGNORE)) {
            wp_list_append(&remote.sent, &oldest->link);
            return;
        }
        remote.sent_count--;
        free(oldest);
    }
}

static bool send_batch(wp_peer *peer, const wp_chain_message *chains, size_t count)
{
    free_finished_sends();
    size_t size = count * sizeof *chains;
    outgoing *batch = remote.sent_count < PENDING_BATCH_LIMIT ? malloc(sizeof *batch + size) : NULL;
    if (!batch)
        return false;
    peer->told_window_ns = WP_PEEK(wp_this_node_times->window_ns);
    batch->heading = (heading){wp_job_now_ns(), peer->told_window_ns};
    if (count)
        memcpy(batch->chains, chains, size);
    if (PMPI_Isend(&batch->heading, (int)(sizeof(heading) + size), MPI_BYTE, peer->world_rank,
                   BATCH_TAG, wp_mpi.world, &batch->request) != MPI_SUCCESS) {
        free(batch);
        return false;
    }
    int64_t cost_ns = WP_MIN(wp_job_now_ns() - batch->heading.job_ns, MOST_COST_NS);
    wp_remote_cost_ns += (WP_MAX(cost_ns, LEAST_COST_NS) - wp_remote_cost_ns) / 16;
    wp_list_append(&remote.sent, &batch->link);
    remote.sent_count++;
    wp_remote_balance++;
    return true;
}

static void flush_peer(wp_peer *peer)
{
    /* MPI may run a callback of the program's meanwhile, whose calls queue more. */
    wp_chain_message *chains = peer->unsent.items;
    size_t count = peer->unsent.count, done = 0;
    memset(&peer->unsent, 0, sizeof peer->unsent);
    peer->is_queued = false;
    do {
        size_t piece = WP_MIN(count - done, (size_t)BATCH_LIMIT);
        if (!send_batch(peer, piece ? chains + done : NULL, piece))
            wp_miss_chain();
        done += piece;
    } while (done < count);
    free(chains);
}

void wp_remote_flush(void)
{
    if (!wp_may_drive_mpi())
        return;
    int64_t begin_ns = wp_clock_now_ns(&wp_recorder.clock);
    for (wp_peer *peer; (peer = wp_first_queued_peer);) {
        wp_first_queued_peer = peer->next_queued;
        flush_peer(peer);
    }
    wp_add_timed_effort(begin_ns);
}

static bool test_incoming(MPI_Status *status)
{
    int64_t begin_ns = wp_clock_now_ns(&wp_recorder.clock);
    if (!remote.is_listening)
        remote.is_listening =
            PMPI_Irecv(&remote.incoming, sizeof remote.incoming, MPI_BYTE, MPI_ANY_SOURCE,
                       BATCH_TAG, wp_mpi.world, &remote.request) == MPI_SUCCESS;
    bool has_come = remote.is_listening && is_done(&remote.request, status);
    remote.is_listening &= !has_come;
    wp_add_timed_effort(begin_ns);
    return has_come;
}

bool wp_remote_receive(void (*take)(wp_peer *sender, const wp_chain_message *message))
{
    MPI_Status status;
    if (!wp_may_drive_mpi() || !test_incoming(&status))
        return false;
    wp_remote_balance--;
    const heading *heard = &remote.incoming.heading;
    wp_job_clock_hear(heard->job_ns);
    wp_node_time_raise(&wp_this_node_times->window_ns, heard->window_ns);
    wp_peer *sender = wp_peer_of(status.MPI_SOURCE);
    if (!sender)
        return true;
    sender->told_window_ns = WP_MAX(sender->told_window_ns, heard->window_ns);
    wp_remote_tell_window(sender);
    size_t count = (wp_status_bytes(&status) - sizeof(heading)) / sizeof(wp_chain_message);
    for (size_t i = 0; i < count; i++)
        take(sender, &remote.incoming.chains[i]);
    return true;
}

void wp_remote_finish(void)
{
    if (remote.is_listening) {
        PMPI_Cancel(&remote.request);
        PMPI_Wait(&remote.request, MPI_STATUS_IGNORE);
        remote.is_listening = false;
    }
    for (wp_link *link; (link = wp_list_pop(&remote.sent));) {
        outgoing *batch = WP_CONTAINER_OF(link, outgoing, link);
        PMPI_Wait(&batch->request, MPI_STATUS_IGNORE);
        free(batch);
    }
}
