/* Uses dummy_mpi.c: by calls, through a pointer, and by a tail call. It gives 11111. */
int MPI_Init(int *mark), MPI_Allreduce(int *mark), MPI_Finalize(int *mark);
void mpi_init_(int *mark), mpi_barrier_(int *mark);

static int started;

static __attribute__((constructor)) void start(void)
{
    MPI_Init(&started);
}

static int (*volatile reduce)(int *) = MPI_Allreduce;

int solve(int *mark)
{
    *mark = started;
    reduce(mark);
    mpi_init_(mark);
    mpi_barrier_(mark);
    return MPI_Finalize(mark);
}
