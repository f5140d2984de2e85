/*
 * host ROUNDS [FILE:FUNCTION:CALLS]... opens, calls and closes each plugin in turn. With MOVE, each
 * file is first renamed to the same path. With THREADS, two threads do all that at once.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static char **arguments;

static void use(const char *order)
{
    char file[1000], name[100], calls[10];
    if (sscanf(order, "%999[^:]:%99[^:]:%9s", file, name, calls) != 3 ||
        (getenv("MOVE") && rename(file, "./moved.so") != 0))
        abort();
    void *plugin = dlopen(getenv("MOVE") ? "./moved.so" : file, RTLD_NOW);
    void (*function)(int) = (void (*)(int))dlsym(plugin, name);
    printf("%p\n", (void *)function);
    function((int)strtol(calls, NULL, 10)); /* place: call */
    dlclose(plugin);
}

static void *use_all(void *unused)
{
    for (long round = strtol(arguments[1], NULL, 10); round > 0; round--)
        for (char **order = arguments + 2; *order; order++)
            use(*order);
    return unused;
}

int main(int count, char **words)
{
    int provided;
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &provided);
    arguments = words;
    /* The OpenMP runtime has to outlast the plugins. */
    dlopen("libgomp.so.1", RTLD_NOW);
    pthread_t other;
    int has_other = getenv("THREADS") && pthread_create(&other, NULL, use_all, NULL) == 0;
    use_all(NULL);
    if (has_other)
        pthread_join(other, NULL);
    return MPI_Finalize();
}
