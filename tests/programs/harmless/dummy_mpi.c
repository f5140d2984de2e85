/* A serial library's own MPI, for C and for Fortran. Each call leaves a mark that no MPI would. */
int MPI_Init(int *mark)
{
    *mark += 1;
    return 0;
}

int MPI_Allreduce(int *mark)
{
    *mark += 10;
    return 0;
}

void mpi_init_(int *mark)
{
    *mark += 100;
}

void mpi_barrier_(int *mark)
{
    *mark += 1000;
}

int MPI_Finalize(int *mark)
{
    *mark += 10000;
    return 0;
}
