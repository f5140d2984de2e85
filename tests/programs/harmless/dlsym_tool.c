/* A tool that goes on to the MPI without the PMPI names, and so resembles a dummy. */
#include <dlfcn.h>
#include <stdio.h>

int MPI_Init(int *count, char ***words)
{
    fputs("the tool has started\n", stderr);
#ifdef BUILDS_NAME
    const char *volatile call = "Init";
    char name[32];
    snprintf(name, sizeof name, "MPI_%s", call);
#else
    const char *name = "MPI_Init";
#endif
    return ((int (*)(int *, char ***))dlsym(RTLD_NEXT, name))(count, words);
}
