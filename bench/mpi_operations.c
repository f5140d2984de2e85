/* Times the smallest MPI operations between two ranks, where a tool's cost shows most. */
#include "workload.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

enum { TAG_UNUSED = 100, TAG_BALL, TAG_HALO };

static int rank, partner;

typedef struct {
    __typeof__(MPI_Iprobe) *iprobe;
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *recv;
    __typeof__(MPI_Irecv) *irecv;
    __typeof__(MPI_Isend) *isend;
    __typeof__(MPI_Waitall) *waitall;
    __typeof__(MPI_Allreduce) *allreduce;
} entries;

static const entries usual = {MPI_Iprobe, MPI_Send,    MPI_Recv,     MPI_Irecv,
                              MPI_Isend,  MPI_Waitall, MPI_Allreduce};
static const entries *mpi = &usual;

/* The MPI library's own functions, past any tool. */
static entries find_direct_entries(void)
{
    Dl_info home;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtick"), &home);
    void *library = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return (entries){dlsym(library, "PMPI_Iprobe"),   dlsym(library, "PMPI_Send"),
                     dlsym(library, "PMPI_Recv"),     dlsym(library, "PMPI_Irecv"),
                     dlsym(library, "PMPI_Isend"),    dlsym(library, "PMPI_Waitall"),
                     dlsym(library, "PMPI_Allreduce")};
}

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
        mpi->iprobe(MPI_ANY_SOURCE, TAG_UNUSED, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return seconds_since(start);
}

static double bounce(long count)
{
    double ball = 0, start = start_together();
    /* A round trip is two turns, and the ranks send in alternate ones. */
    for (long turn = 0; turn < 2 * count; turn++) {
        if (turn % 2 == rank)
            mpi->send(&ball, 1, MPI_DOUBLE, partner, TAG_BALL, MPI_COMM_WORLD);
        else
            mpi->recv(&ball, 1, MPI_DOUBLE, partner, TAG_BALL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return seconds_since(start);
}

static double swap_halos(long count)
{
    double edge = rank, halo, start = start_together();
    for (MPI_Request pending[2]; count > 0; count--) {
        mpi->irecv(&halo, 1, MPI_DOUBLE, partner, TAG_HALO, MPI_COMM_WORLD, pending);
        mpi->isend(&edge, 1, MPI_DOUBLE, partner, TAG_HALO, MPI_COMM_WORLD, pending + 1);
        mpi->waitall(2, pending, MPI_STATUSES_IGNORE);
    }
    return seconds_since(start);
}

static double add_up(long count)
{
    double part = rank, sum, start = start_together();
    for (; count > 0; count--)
        mpi->allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return seconds_since(start);
}

static int in_order(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, in_order);
    return values[count / 2];
}

/*
 * Batches this short take turns faster than a shared machine changes its speed. A group is long
 * enough to hold what a tool does only now and then.
 */
static void report_paired(const char *operation, timed_batch *batch)
{
    enum { GROUPS = 5, COUNT = 500 };
    const double group_seconds = 0.1;
    static entries direct;
    direct = find_direct_entries();
    double direct_ns[GROUPS], added_ns[GROUPS];
    batch(COUNT);
    for (int group = 0; group < GROUPS; group++) {
        double direct_seconds = 0, usual_seconds = 0, count = 0;
        while (direct_seconds + usual_seconds < group_seconds) {
            mpi = &direct;
            direct_seconds += batch(COUNT);
            mpi = &usual;
            usual_seconds += batch(COUNT);
            count += COUNT;
        }
        direct_ns[group] = direct_seconds * 1e9 / count;
        added_ns[group] = (usual_seconds - direct_seconds) * 1e9 / count;
    }
    if (rank == 0) {
        print_cost(operation, median(added_ns, GROUPS));
        printf("direct %s %.1f\n", operation, median(direct_ns, GROUPS));
    }
}

static void report(const char *operation, timed_batch *batch)
{
    if (getenv("BENCH_PAIRED")) {
        report_paired(operation, batch);
        return;
    }
    double cost_ns = mean_ns(batch);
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
