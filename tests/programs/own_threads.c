/*
 * Usage: own_threads [leave]. An OpenMP program that waits for the file "go". It fails if another
 * thread reads the environment meanwhile, which a program is free to change. With "leave", its main
 * thread ends first.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_bool is_waiting;

char *getenv(const char *name)
{
    if (is_waiting)
        abort();
    return ((char *(*)(const char *))dlsym(RTLD_NEXT, "getenv"))(name);
}

static void *work(void *unused)
{
#pragma omp parallel num_threads(2)
    usleep(1000);
    is_waiting = true;
    while (access("go", F_OK) != 0)
        usleep(1000);
    is_waiting = false;
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t thread;
    if (argc > 1 && pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_exit(NULL);
    work(NULL);
}
