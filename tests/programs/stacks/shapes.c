/* Usage: shapes SCENE. Stacks that are hard to unwind or to name, without MPI or OpenMP. */
#include "stacks/scene.h"
#include "stacks/spells.h"

#include <dlfcn.h>
#include <pthread.h>

#define INLINED inline __attribute__((always_inline))

static INLINED void limiter(void)
{
    COMPUTE("main sweep flux", 300);
}

static INLINED void flux(void)
{
    limiter();
    COMPUTE("main sweep", 150);
}

static NOT_INLINED void sweep(void)
{
    COMPUTE("main", 80);
    flux();
    COMPUTE("main", 270);
    COMPUTE("main", 100);
}

static NOT_INLINED void leaf(void)
{
    COMPUTE("main descend", 300);
}

static NOT_INLINED void descend(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth % 10 == 5)
        COMPUTE("main", 100);
    if (depth > 0)
        descend(depth - 1);
    else
        leaf();
    NO_TAIL_CALL();
}

/* No copy of the stack reaches the callers of this. */
static NOT_INLINED void large_frame(void)
{
    char array[256 << 10];
    __asm__ volatile("" : : "r"(array) : "memory");
    COMPUTE("", 200);
}

static void recursive(void)
{
    descend(40);
    large_frame();
}

static NOT_INLINED void *background(void *unused)
{
    worker = 1;
    COMPUTE("", 500);
    return unused;
}

static NOT_INLINED void foreground(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, background, NULL) == 0);
    COMPUTE("main", 800);
    CHECK(pthread_join(thread, NULL) == 0);
}

/* Prints where the library's function was. */
static void call_library(const char *path, const char *name, int ms)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void (*entry)(int) = (void (*)(int))dlsym(library, name);
    CHECK(entry);
    entry(ms);
    printf("%p\n", (void *)entry);
    CHECK(dlclose(library) == 0);
}

static void plugins(void)
{
    for (int i = 0; i < 3; i++) {
        call_library("./libone.so", "one", 220);
        call_library("./libtwo.so", "two", 110);
    }
}

int main(int argc, char **argv)
{
    static const scene scenes[] = {{"inlined", sweep},
                                   {"recursive", recursive},
                                   {"threaded", foreground},
                                   {"plugins", plugins},
                                   {NULL, NULL}};
    CHECK(argc == 2);
    scene_named(argv[1], scenes)->play();
    return 0;
}
