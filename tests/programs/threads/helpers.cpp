// One std::thread for each step.
#include <chrono>
#include <mpi.h>
#include <thread>

int main(int count, char **words)
{
    int level;
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &level);
    for (int step = 0; step < 50; step++)
        std::thread([] {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            MPI_Barrier(MPI_COMM_SELF);
        }).join();
    return MPI_Finalize();
}
