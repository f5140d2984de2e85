/* Times the smallest MPI operations between two ranks, where a tool's cost shows most. */
#include "workload.h"

#include <mpi.h>

enum { TAG_UNUSED = 100, TAG_BALL, TAG_HALO };

static int rank, partner;

/* Both ranks get rank 0's time, so that they agree on the size of the next batch. */
static double seconds_since(double start)
{
    double seconds = MPI_Wtime() - start;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static double start_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static double probe_in_vain(long count)
{
    double start = start_together();
    for (int found; count > 0; count--)
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_UNUSED, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return seconds_since(start);
}

static double bounce(long count)
{
    double ball = 0, start = start_together();
    /* A round trip is two turns, and the ranks send in alternate ones. */
    for (long turn = 0; turn < 2 * count; turn++) {
        if (turn % 2 == rank)
            MPI_Send(&ball, 1, MPI_DOUBLE, partner, TAG_BALL, MPI_COMM_WORLD);
        else
            MPI_Recv(&ball, 1, MPI_DOUBLE, partner, TAG_BALL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return seconds_since(start);
}

static double swap_halos(long count)
{
    double edge = rank, halo, start = start_together();
    for (MPI_Request pending[2]; count > 0; count--) {
        MPI_Irecv(&halo, 1, MPI_DOUBLE, partner, TAG_HALO, MPI_COMM_WORLD, pending);
        MPI_Isend(&edge, 1, MPI_DOUBLE, partner, TAG_HALO, MPI_COMM_WORLD, pending + 1);
        MPI_Waitall(2, pending, MPI_STATUSES_IGNORE);
    }
    return seconds_since(start);
}

static double add_up(long count)
{
    double part = rank, sum, start = start_together();
    for (; count > 0; count--)
        MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return seconds_since(start);
}

static void report(const char *operation, timed_batch *batch)
{
    double cost_ns = quickest_ns(batch);
    if (rank == 0)
        print_cost(operation, cost_ns);
}

int main(int argc, char **argv)
{
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    partner = !rank;
    if (ranks == 2) {
        report("iprobe", probe_in_vain);
        report("pingpong", bounce);
        report("exchange", swap_halos);
        report("allreduce", add_up);
    } else if (rank == 0) {
        fprintf(stderr, "%s needs 2 ranks, not %d\n", argv[0], ranks);
    }
    MPI_Finalize();
    return ranks != 2;
}
