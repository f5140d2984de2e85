#include "model/ladder.h"

#include "base/clock.h"

void wp_ladder_add_thread(wp_ladder *seconds, wp_ladder *joules, const wp_run_rungs *run,
                          const wp_thread_rungs *thread)
{
    const int64_t measured_ns[WP_RUNG_COUNT] = {
        thread->useful_ns,     thread->rank_most_useful_ns, run->most_useful_ns, run->rank_chain_ns,
        run->critical_path_ns, run->outside_openmp_ns,      run->elapsed_ns,
    };
    int64_t useful_ns = WP_MIN(thread->useful_ns, run->elapsed_ns);
    int64_t waiting_ns = run->elapsed_ns - useful_ns;
    int64_t rung_ns = useful_ns;
    for (int k = 0; k < WP_RUNG_COUNT; k++) {
        rung_ns = WP_MIN(WP_MAX(rung_ns, measured_ns[k]), run->elapsed_ns);
        /* A thread that never waited has no power while waiting; all its energy is useful. */
        double waited = waiting_ns ? (double)(rung_ns - useful_ns) / (double)waiting_ns : 1;
        seconds->rung[k] += wp_seconds((double)rung_ns);
        joules->rung[k] += thread->useful_j + waited * thread->waiting_j;
    }
}

double wp_ladder_losses(const wp_ladder *ladder, wp_cause_set causes)
{
    double loss = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++)
        if (causes & wp_cause_bit(cause))
            loss += wp_ladder_loss(ladder, cause);
    return loss;
}

static double leaf(const wp_ladder *ladder, wp_cause cause)
{
    double above = ladder->rung[cause + 1];
    return above > 0 ? ladder->rung[cause] / above : 1;
}

static wp_factors from_leaves(double load_balance, double serialisation, double transfer)
{
    return (wp_factors){
        .parallel = load_balance * serialisation * transfer,
        .load_balance = load_balance,
        .communication = serialisation * transfer,
        .serialisation = serialisation,
        .transfer = transfer,
    };
}

wp_factor_tree wp_ladder_factors(const wp_ladder *ladder)
{
    wp_factors mpi =
        from_leaves(leaf(ladder, WP_CAUSE_MPI_LOAD_BALANCE),
                    leaf(ladder, WP_CAUSE_MPI_SERIALISATION), leaf(ladder, WP_CAUSE_MPI_TRANSFER));
    wp_factors openmp = from_leaves(leaf(ladder, WP_CAUSE_OPENMP_LOAD_BALANCE),
                                    leaf(ladder, WP_CAUSE_OPENMP_SERIALISATION),
                                    leaf(ladder, WP_CAUSE_OPENMP_TRANSFER));
    wp_factors all =
        from_leaves(mpi.load_balance * openmp.load_balance,
                    mpi.serialisation * openmp.serialisation, mpi.transfer * openmp.transfer);
    return (wp_factor_tree){all, mpi, openmp};
}
