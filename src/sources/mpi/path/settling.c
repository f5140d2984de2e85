#include "sources/mpi/path/settling.h"

#include "sources/mpi/path/following.h"
#include "sources/mpi/path/path_estimate.h"
#include "sources/mpi/peers/groups.h"

/* One chain that never comes holds up many others, which are not to be given up with it. */
enum { CAREFUL_ROUNDS = 8 };

static bool move_chains(void)
{
    WP_LOCKED;
    bool has_come = wp_exchange_poll_local();
    has_come |= wp_mpi.has_remote_peers && wp_exchange_poll_remote(true);
    if (wp_first_queued_peer)
        wp_remote_flush();
    return has_come;
}

/* Until no message is on its way, and no rank has moved any chain since the round before. */
static void wait_for_quiet(void)
{
    enum { IN_FLIGHT, MOVED, FIGURES };
    for (uint64_t moved = UINT64_MAX;;) {
        move_chains();
        int64_t own[FIGURES], all[FIGURES];
        {
            WP_LOCKED;
            own[IN_FLIGHT] = wp_remote_balance;
            own[MOVED] = wp_exchange.moved != moved;
            moved = wp_exchange.moved;
        }
        MPI_Request request;
        PMPI_Iallreduce(own, all, FIGURES, MPI_INT64_T, MPI_SUM, wp_mpi.world, &request);
        wp_wait_sleeping(&request, move_chains);
        if (!all[IN_FLIGHT] && !all[MOVED])
            return;
    }
}

/* Whether any rank has paused. If none has, no step waits afterwards. */
static bool give_up_missing_chains(void)
{
    for (int round = 0;; round++) {
        wait_for_quiet();
        int64_t figures[] = {WP_PEEK(wp_this_node_times->window_ns),
                             -wp_exchange_oldest_claim_ns()};
        wp_this_job.world.ops->maximum(&wp_this_job.world, figures, WP_COUNT_OF(figures));
        if (figures[0] || figures[1] == -INT64_MAX)
            return figures[0];
        WP_LOCKED;
        wp_exchange_give_up(round < CAREFUL_ROUNDS ? -figures[1] : INT64_MAX);
    }
}

void wp_settle_chains(void)
{
    {
        WP_LOCKED;
        wp_following_stop();
        /* The ranks must hear each other now, whatever the program has left open. */
        wp_mpi.open_idups = 0;
    }
    bool estimates = give_up_missing_chains();
    WP_LOCKED;
    wp_exchange_read_queues();
    wp_exchange_drop(INT64_MAX);
    wp_waits_conclude(estimates);
    wp_remote_finish();
}
