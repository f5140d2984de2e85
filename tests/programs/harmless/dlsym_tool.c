/* A tool that goes on to the MPI without the PMPI names, and so resembles a dummy. */
#include <dlfcn.h>
#include <stdio.h>

int MPI_Init(int *count, char ***words)
{
    fputs("the tool has started\n", stderr);
    return ((int (*)(int *, char ***))dlsym(RTLD_NEXT, "MPI_Init"))(count, words);
}
