/*
 * The runtimes, factors and causes of loss, with their keys in JSON and their words. The ladder and
 * every report loop over these lists. docs/factors.md explains them.
 */
#pragma once

/* clang-format off */

/* Where threads wait: constant, key, name, and how its sites' kinds begin. Others are OpenMP's. */
#define WP_RUNTIMES(X) \
    X(WP_ALL_RUNTIMES, all, "", NULL) \
    X(WP_RUNTIME_MPI, mpi, "MPI", "MPI_") \
    X(WP_RUNTIME_OPENMP, openmp, "OpenMP", NULL)

/* Constant, key, name, and the factor that it is part of. Parts follow their whole. */
#define WP_FACTORS(X) \
    X(WP_FACTOR_PARALLEL, parallel, "parallel efficiency", WP_FACTOR_COUNT) \
    X(WP_FACTOR_LOAD_BALANCE, load_balance, "load balance", WP_FACTOR_PARALLEL) \
    X(WP_FACTOR_COMMUNICATION, communication, "communication", WP_FACTOR_PARALLEL) \
    X(WP_FACTOR_SERIALISATION, serialisation, "serialisation", WP_FACTOR_COMMUNICATION) \
    X(WP_FACTOR_TRANSFER, transfer, "transfer", WP_FACTOR_COMMUNICATION)

/* The rungs that `rank` and `region` records store under these names. The longest rank's counts. */
#define WP_STORED_RUNGS(X) \
    X(rank_chain_ns)     /* the longest chain of useful time inside any one rank */ \
    X(critical_path_ns)  /* the longest chain of useful time */ \
    X(outside_openmp_ns) /* the longest chain of time outside OpenMP */ \
    X(elapsed_ns)

/*
 * The steps of the ladder, from the bottom: constant, the rung that it leads up to, runtime,
 * factor, key, name, meaning and advice. `thread` and `run` are those of wp_ladder_add_thread.
 */
#define WP_CAUSES(X) \
    X(WP_CAUSE_OPENMP_LOAD_BALANCE, thread->rank_most_useful_ns, \
      WP_RUNTIME_OPENMP, WP_FACTOR_LOAD_BALANCE, "openmp_load_balance", "OpenMP load balance", \
      "some threads of a rank have less work than others", \
      "Look for code outside parallel regions, try schedule(dynamic) or tasks, or run more ranks " \
      "with fewer threads.") \
    X(WP_CAUSE_MPI_LOAD_BALANCE, run->most_useful_ns, \
      WP_RUNTIME_MPI, WP_FACTOR_LOAD_BALANCE, "mpi_load_balance", "MPI load balance", \
      "some ranks have less work than others", \
      "Divide the work by its cost instead of its size, and spread what one rank does alone.") \
    X(WP_CAUSE_OPENMP_SERIALISATION, run->rank_chain_ns, \
      WP_RUNTIME_OPENMP, WP_FACTOR_SERIALISATION, "openmp_serialisation", "OpenMP serialisation", \
      "threads take turns, each waiting for another's work", \
      "Shorten critical and ordered sections, add nowait, and break long chains of task " \
      "dependences.") \
    X(WP_CAUSE_MPI_SERIALISATION, run->critical_path_ns, \
      WP_RUNTIME_MPI, WP_FACTOR_SERIALISATION, "mpi_serialisation", "MPI serialisation", \
      "ranks take turns, each waiting for another's work", \
      "Send earlier and in pieces, remove barriers, and balance each phase by itself.") \
    X(WP_CAUSE_MPI_TRANSFER, run->outside_openmp_ns, \
      WP_RUNTIME_MPI, WP_FACTOR_TRANSFER, "mpi_transfer", "MPI transfer", \
      "moving data, and the MPI library's own work", \
      "Merge small messages, overlap large ones with work, and put ranks that exchange much on " \
      "one node.") \
    X(WP_CAUSE_OPENMP_TRANSFER, run->elapsed_ns, \
      WP_RUNTIME_OPENMP, WP_FACTOR_TRANSFER, "openmp_transfer", "OpenMP transfer", \
      "the OpenMP runtime's own work, such as forks and barriers", \
      "Put one parallel region around many loops, make tasks larger, and give each thread its " \
      "own core.")

/* clang-format on */
