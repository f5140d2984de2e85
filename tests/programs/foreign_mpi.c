/* With LIBRARY defined, an MPI that wattpath was not built for. Otherwise a program that uses it.
 */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Allreduce(const void *in, void *out, int count, long type, long operation, long comm);
int MPI_Finalize(void);

#ifdef LIBRARY
int PMPI_Initialized(int *flag)
{
    *flag = 1;
    return 0;
}

int MPI_Init(int *argc, char ***argv)
{
    return !argc || !argv;
}

/* Its handles are wider than MPICH's, and are no addresses as Open MPI's are. */
int MPI_Allreduce(const void *in, void *out, int count, long type, long operation, long comm)
{
    *(long *)out = *(const long *)in + count + type + operation + comm;
    return 0;
}

int MPI_Finalize(void)
{
    return 0;
}
#else
int main(int argc, char **argv)
{
    long in = 1, out = 0;
    if (MPI_Init(&argc, &argv) || MPI_Allreduce(&in, &out, 20, 300, 4000, 50000000000))
        return 1;
    printf("%ld\n", out);
    return MPI_Finalize();
}
#endif
