#include "analysis/causes.h"

const wp_cause_info wp_causes[WP_CAUSE_COUNT] = {
    [WP_CAUSE_OPENMP_LOAD_BALANCE] = {"openmp_load_balance", "OpenMP load balance",
                                      "some threads of a rank have less work than others", true},
    [WP_CAUSE_MPI_LOAD_BALANCE] = {"mpi_load_balance", "MPI load balance",
                                   "some ranks have less work than others", false},
    [WP_CAUSE_OPENMP_SERIALISATION] = {"openmp_serialisation", "OpenMP serialisation",
                                       "threads take turns, each waiting for another's work", true},
    [WP_CAUSE_MPI_SERIALISATION] = {"mpi_serialisation", "MPI serialisation",
                                    "ranks take turns, each waiting for another's work", false},
    [WP_CAUSE_MPI_TRANSFER] = {"mpi_transfer", "MPI transfer",
                               "moving data, and the MPI library's own work", false},
    [WP_CAUSE_OPENMP_TRANSFER] = {"openmp_transfer", "OpenMP transfer",
                                  "the OpenMP runtime's own work, such as forks and barriers",
                                  true},
};

bool wp_cause_is_known(const wp_summary *summary, wp_cause cause)
{
    return summary->has_factors && !(wp_causes[cause].openmp && summary->openmp_unobserved);
}

wp_cause wp_largest_loss(const wp_summary *summary)
{
    wp_cause largest = WP_CAUSE_COUNT;
    double most_seconds = 0;
    for (wp_cause cause = 0; cause < WP_CAUSE_COUNT; cause++) {
        double seconds = wp_ladder_loss(&summary->thread_seconds, cause);
        if (wp_cause_is_known(summary, cause) && seconds > most_seconds) {
            largest = cause;
            most_seconds = seconds;
        }
    }
    return largest;
}

bool wp_could_be_larger(const wp_summary *summary, wp_cause cause)
{
    wp_cause largest = wp_largest_loss(summary);
    return summary->path.is_estimated && largest != WP_CAUSE_COUNT &&
           wp_cause_is_known(summary, cause) &&
           wp_loss_can_exceed(&summary->path.bounds.seconds, cause, largest);
}
