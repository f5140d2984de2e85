/*
 * Usage: turmoil LIBRARY LIBRARY. A team and one other thread take turns at all that holds a lock
 * of the loader, the unwinder or the allocator, so that samples land inside each of them.
 */
#include "stacks/burn.h"
#include "stacks/scene.h"

#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <omp.h>
#include <pthread.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static char **libraries;

static void throw_from(void (*function)())
{
    try {
        function();
    } catch (const std::runtime_error &) {
        return;
    }
    errx(1, "nothing was thrown");
}

static void open_library(int turn)
{
    void *library = dlopen(libraries[turn % 2], RTLD_NOW);
    CHECK(library);
    throw_from(reinterpret_cast<void (*)()>(dlsym(library, "work_and_throw")));
    CHECK(dlclose(library) == 0);
}

static void throw_exceptions(int)
{
    for (int i = 0; i < 50; i++)
        throw_from([] { throw std::runtime_error("from the program"); });
}

static void allocate(int turn)
{
    void *volatile blocks[500];
    size_t size = turn;
    for (auto &block : blocks)
        CHECK(block = malloc((size = size * 31 + 7) % 5000 + 1));
    for (auto &block : blocks)
        free(block);
}

static void trace_back(int)
{
    void *frames[32];
    for (int i = 0; i < 50; i++)
        CHECK(backtrace(frames, 32) > 2);
}

static void fork_child(int turn)
{
    pid_t child = fork();
    if (child == 0) {
        allocate(turn);
        _exit(7);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

enum { RETURNS, EXITS, IS_CANCELLED, ENDINGS };

static void *live_briefly(void *ending)
{
    burn(0.6);
    if (*static_cast<int *>(ending) == EXITS)
        pthread_exit(ending);
    while (*static_cast<int *>(ending) == IS_CANCELLED)
        sleep(1);
    return ending;
}

static void end_thread(int turn)
{
    int ending = turn % ENDINGS;
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, nullptr, live_briefly, &ending) == 0);
    CHECK(ending != IS_CANCELLED || pthread_cancel(thread) == 0);
    CHECK(pthread_join(thread, &result) == 0);
    CHECK(result == (ending == IS_CANCELLED ? PTHREAD_CANCELED : &ending));
}

/* Those that mostly wait for another are done three times, and the rest for some CPU time. */
static const struct {
    void (*once)(int turn);
    double ms;
} activities[] = {{open_library, 8}, {throw_exceptions, 8}, {fork_child, 0},
                  {allocate, 8},     {trace_back, 8},       {end_thread, 0}};

enum { ACTIVITIES = sizeof activities / sizeof *activities, STEPS = 3 * ACTIVITIES };

static void take_step(int step)
{
    const auto &activity = activities[step % ACTIVITIES];
    double end_ms = cpu_ms() + activity.ms;
    for (int turn = 0; turn < 3 || cpu_ms() < end_ms; turn++)
        activity.once(turn);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    libraries = argv + 1;
    std::thread outsider([] {
        for (int step = STEPS; step > 0; step--)
            take_step(step);
    });
#pragma omp parallel num_threads(3)
    for (int step = 0; step < STEPS; step++) {
        take_step(step + 2 * omp_get_thread_num());
#pragma omp barrier
    }
    outsider.join();
}
