// The workers of nested teams call MPI as their threads end, while the next teams start.
#include <atomic>
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

namespace
{

std::atomic<int> tags, ended;

struct Farewell {
    int tag = ++tags;

    ~Farewell()
    {
        for (int i = 0; i < 3; i++) {
            int received;
            MPI_Request request;
            MPI_Irecv(&received, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &request);
            MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        ended++;
    }
};

} // namespace

int main()
{
    int level;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    omp_set_max_active_levels(2);
    for (int step = 0; step < 1000; step++) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2 + step % 2)
        if (omp_get_thread_num()) {
            thread_local Farewell farewell;
        }
    }
    while (ended < tags)
        usleep(1000);
    return MPI_Finalize();
}
