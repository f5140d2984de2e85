#include "sources/mpi/startup.h"

#include "base/scoped.h"
#include "os/run_reason.h"
#include "sources/mpi/measurement.h"
#include "sources/mpi/presence/check.h"

static struct {
    /*
     * Held while measuring starts. All ranks have entered the first call by then, so a thread that
     * waits for it holds up nothing that the start needs.
     */
    pthread_mutex_t lock;
    wp_presence first_call; /* the first that this rank has entered */
    _Atomic bool have_met;
    int open_calls;
    /* Those that may end before the start on one rank, and after it on another. */
    int racing_calls;
    int most_racing; /* on any rank, at the start */
    _Atomic int users;
    _Atomic bool has_ended_mpi;
} startup = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static bool may_race(const wp_opening *call)
{
    return call->is_creation &&
           (call->first_call == WP_STARTS_UNKNOWN || call->first_call != startup.first_call);
}

void wp_opening_begin(const wp_opening *call)
{
    WP_HOLD(&startup.lock);
    wp_measurement_prepare();
    if (startup.first_call == WP_STARTS_UNKNOWN) {
        startup.first_call = call->first_call;
        /* Another thread's open call may be talking to the launcher. */
        if (!startup.open_calls)
            wp_presence_announce(call->first_call);
    }
    startup.open_calls++;
    startup.racing_calls += may_race(call);
}

/* MPICH 4.3 confuses new datatypes with its predefined ones once it has ended and started again. */
static bool agree_to_start(MPI_Comm world, int rank)
{
    enum { RACING, RESTARTED, PRODUCT, NEGATIVE_PRODUCT };
    int product = (int)wp_this_job.product->kind;
    int most[] = {startup.racing_calls, startup.has_ended_mpi, product, -product};
    PMPI_Allreduce(MPI_IN_PLACE, most, WP_COUNT_OF(most), MPI_INT, MPI_MAX, world);
    startup.most_racing = most[RACING];
    /* A rank 0 that ended MPI has warned already. */
    if (most[RESTARTED] && rank == 0 && !startup.has_ended_mpi)
        wp_warn_unmeasured("MPI is not measured, because a rank has ended it and started it again");
    bool is_mixed = most[PRODUCT] != -most[NEGATIVE_PRODUCT];
    if (is_mixed && rank == 0)
        wp_warn_unmeasured("MPI is not measured, because the ranks have preloaded different "
                           "libraries of wattpath's");
    return !most[RESTARTED] && !is_mixed;
}

static void meet(const wp_opening *call)
{
    startup.have_met = true;
    if (!wp_all_are_present(call->first_call, call->rank, call->size))
        return;
    bool threaded;
    MPI_Comm world = call->make_world(&threaded);
    bool starts = agree_to_start(world, call->rank);
    /* Every rank has been through the check of presence now. */
    wp_presence_withdraw();
    if (starts)
        wp_measurement_start(world, threaded);
    else
        PMPI_Comm_free(&world);
}

void wp_opening_end(const wp_opening *call, int error)
{
    WP_HOLD(&startup.lock);
    startup.open_calls--;
    startup.racing_calls -= may_race(call);
    bool meets = error == MPI_SUCCESS && !startup.have_met &&
                 call->first_call != WP_STARTS_UNKNOWN && call->first_call == startup.first_call;
    /* Until the ranks have met, another thread's open call may be waiting for the launcher. */
    if (meets || !startup.open_calls)
        wp_presence_mpi_started();
    if (meets)
        meet(call);
}

bool wp_opening_is_shared(const wp_opening *call)
{
    return !startup.most_racing || !may_race(call);
}

bool wp_ranks_have_met(void)
{
    return startup.have_met;
}

void wp_use_will_end(void)
{
    WP_HOLD(&startup.lock);
    /* In an unmeasured job others may still look, but they miss a rank in any case. */
    if (startup.have_met && startup.users == 1)
        wp_presence_withdraw();
}

void wp_use_begin(void)
{
    atomic_fetch_add(&startup.users, 1);
}

bool wp_use_end(void)
{
    if (atomic_fetch_sub(&startup.users, 1) != 1)
        return false;
    startup.has_ended_mpi = true;
    wp_measurement_finish();
    return true;
}

bool wp_is_in_use(void)
{
    return atomic_load(&startup.users) > 0;
}
