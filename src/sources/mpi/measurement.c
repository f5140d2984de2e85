#include "sources/mpi/measurement.h"

#include "base/text.h"
#include "job/lifecycle.h"
#include "job/solo.h"
#include "sources/mpi/calls/polls.h"
#include "sources/mpi/calls/stands.h"
#include "sources/mpi/collectives/windows.h"
#include "sources/mpi/path/settling.h"
#include "sources/mpi/peers/groups.h"

#include <string.h>

void wp_measurement_prepare(void)
{
    static bool prepared;
    if (prepared)
        return;
    wp_this_job.has_seen_mpi_start = prepared = true;
    wp_solo_give_way();
    wp_job_prepare();
}

static void name_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab; (tab = strchr(version, '\t'));)
        *tab = ' ';
    wp_copy_text(wp_this_job.mpi_library, sizeof wp_this_job.mpi_library, wp_trim(version));
}

/* A rank whose collective passes wattpath by would leave the others in the added barrier. */
static void drop_barriers_if(int64_t is_bypassed)
{
    bool *barriers = wp_source_needs.barrier_before;
    if (!memchr(barriers, true, WP_CALL_COUNT))
        return;
    wp_this_job.world.ops->maximum(&wp_this_job.world, &is_bypassed, 1);
    if (!is_bypassed)
        return;
    memset(barriers, false, WP_CALL_COUNT);
    if (wp_this_job.world.rank == 0)
        wp_warn("no barriers are added to collectives, since some calls pass wattpath by");
}

void wp_measurement_start(MPI_Comm world, bool threaded)
{
    wp_groups_open(world);
    name_library();
    if (!wp_job_open()) {
        wp_groups_close();
        return;
    }
    wp_mpi.threaded = wp_this_job.threaded = threaded;
    wp_mpi.main_thread = pthread_self();
    wp_mpi.chains = wp_this_job.settings.measure & WP_MEASURE_EFFICIENCY;
    wp_sizes_start();
    wp_polls_start();
    wp_requests_start_table();
    wp_comms_start();
    wp_stands_start();
    if (wp_mpi.chains) {
        wp_windows_start();
        wp_following_start();
        wp_this_job.settle_chains = wp_settle_chains;
    }
    bool is_bypassed = wp_job_look_for_bypass();
    wp_job_start();
    drop_barriers_if(is_bypassed);
    wp_mpi.count = wp_source_needs.count;
    wp_mpi.events = wp_source_needs.events || wp_mpi.count;
    wp_mpi.keeps_ledger = wp_this_job.product->keeps_results;
    wp_mpi.brief = !wp_source_needs.events && !threaded && wp_recorder.clock.ns_per_tick_q32 &&
                   !(wp_this_job.settings.measure & WP_MEASURES_OF_STATE);
    wp_mpi.arrivals = wp_mpi.events && wp_source_needs.arrivals;
    wp_mpi.requests = wp_mpi.arrivals && wp_source_needs.requests;
    atomic_store(&wp_mpi.started, true);
}

/*
 * Before 4.2, MPICH on UCX's TCP hangs in MPI_Finalize if one rank closes its connections while
 * another is still in a call. So all leave their last call together, and give the slowest time to
 * be out.
 */
static void leave_together(void)
{
    /* MPICH 4.2 was the first with MPI 4.1. */
    int version = 0, subversion = 0;
    PMPI_Get_version(&version, &subversion);
    if (wp_this_job.node_count == 1 || !wp_is_like_mpich() || version * 10 + subversion >= 41)
        return;
    wp_this_job.world.ops->barrier(&wp_this_job.world);
    wp_sleep_ns(25 * WP_NS_PER_MS);
}

void wp_measurement_finish(void)
{
    /* In a forked child the job is not this process's to finish. */
    if (!wp_is_measuring())
        return;
    atomic_store(&wp_mpi.started, false);
    wp_job_end(WP_END_FINISH);
    wp_requests_finish();
    wp_comms_finish();
    leave_together();
    wp_groups_close();
}
