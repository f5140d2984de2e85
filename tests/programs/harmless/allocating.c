/* Allocates on several threads, and opens a library. With an argument it leaks. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *allocate(void *leaks)
{
    void *volatile block = malloc(4321);
    if (!leaks)
        free(block);
    block = NULL;
    return NULL; /* NOLINT(clang-analyzer-unix.Malloc): the leak is for a sanitizer to find. */
}

int main(int count, char **words)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, allocate, count > 1 ? words : NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    puts(dlopen("libresolv.so.2", RTLD_NOW) ? "done" : dlerror());
    fflush(stdout);
    return 0;
}
