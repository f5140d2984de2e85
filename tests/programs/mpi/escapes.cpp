// escapes throw|jump: an error handler leaves a call. Then rank 0 works for 0.05 s and waits for
// rank 1, which works for 0.15 s, in calls from a deeper frame.
#include <csetjmp>
#include <cstring>
#include <mpi.h>
#include <unistd.h>

namespace
{

std::jmp_buf way_out;
bool throws;

// NOLINTNEXTLINE(cert-dcl50-cpp): MPI dictates the signature.
void escape(MPI_Comm *comm, int *, ...)
{
    int size;
    MPI_Comm_size(*comm, &size);
    if (throws)
        throw 1;
    std::longjmp(way_out, 1); // NOLINT(cert-err52-cpp)
}

__attribute__((noinline)) void step(int rank)
{
    char message[4000];
    message[0] = 0;
    usleep(rank ? 150000 : 50000);
    if (rank)
        MPI_Send(message, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(message, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

} // namespace

int main(int count, char **words)
{
    static int rank;
    throws = count > 1 && std::strcmp(words[1], "throw") == 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(escape, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        if (!setjmp(way_out)) // NOLINT(cert-err52-cpp)
            MPI_Send(&rank, 1, MPI_INT, 77, 0, MPI_COMM_WORLD);
    } catch (int) {
    }
    step(rank);
    return MPI_Finalize();
}
