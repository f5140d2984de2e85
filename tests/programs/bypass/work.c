/* The functions that module_host.c calls. Each solve is one MPI_Allreduce, and gives the ranks. */
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>
#include <wattpath.h>

#ifdef BY_PMPI
#define CALL(name) P##name
#elif defined(BY_HANDLE)
#define CALL(name) ((__typeof__(&(name)))dlsym(dlopen(BY_HANDLE, RTLD_LAZY), #name))
#else
#define CALL(name) name
#endif

int begin(int *result)
{
    return *result = CALL(MPI_Init)(NULL, NULL);
}

int solve(int *result)
{
    wattpath_region_begin("solve");
    int error = CALL(MPI_Allreduce)(&(int){1}, result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    wattpath_region_end("solve");
    return error;
}

int ask(int *result)
{
    return PMPI_Wtime() < 0 || PMPI_Comm_rank(MPI_COMM_WORLD, result);
}

int store(int *result)
{
    MPI_File file;
    return MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                         &file) ||
           MPI_File_write_all(file, result, 1, MPI_INT, MPI_STATUS_IGNORE) || MPI_File_close(&file);
}

int end(int *result)
{
    return *result = CALL(MPI_Finalize)();
}

#ifdef WITH_MAIN
int main(void)
{
    int result, threads = 0;
    begin(&result);
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : threads)
#endif
    threads++;
    return !threads || solve(&result) || solve(&result) || end(&result);
}
#endif
