/* Opens and closes ./weak.so on a thread of its own, while other libraries are still starting. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_t opener;
static _Atomic int has_started;

static void *open_often(void *unused)
{
    do {
        void *library = dlopen("./weak.so", RTLD_NOW);
        if (!library)
            abort();
        dlclose(library);
    } while (!has_started);
    return unused;
}

static __attribute__((constructor)) void start(void)
{
    if (pthread_create(&opener, NULL, open_often, NULL) != 0)
        abort();
}

/* Before exit takes the loader's lock. */
int main(void)
{
    has_started = 1;
    pthread_join(opener, NULL);
}
