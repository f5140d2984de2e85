/* Every function here is inlined into main, and each MPI call stands for one of them. */
#include <mpi.h>
#include <unistd.h>

#define INLINE inline __attribute__((always_inline))

static int number;

namespace grid
{
struct Halo {
    INLINE void exchange(int)
    {
        MPI_Barrier(MPI_COMM_SELF);
    }
};

template <class T> INLINE void count(T)
{
    MPI_Comm_size(MPI_COMM_SELF, &number);
}

static INLINE void locate()
{ /* place: locate */
    count(1.0);
    MPI_Comm_rank(MPI_COMM_SELF, &number);
}

static INLINE void sweep(int rounds)
{
    usleep(rounds);
#pragma omp parallel num_threads(2) /* place: region */
    {
        [&] { usleep(rounds); }();
#pragma omp barrier
#pragma omp master
#pragma omp task if (0)
        {
            MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_SELF);
            usleep(rounds);
        }
        usleep(rounds);
    }
    usleep(rounds);
}
} // namespace grid

int main(int count, char **)
{
    MPI_Init(nullptr, nullptr);
    grid::Halo().exchange(count);
    grid::locate();
    grid::sweep(count);
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    return MPI_Finalize();
}
