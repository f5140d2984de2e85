/* Usage: corners SCENE. Rare ways of a program, in each of which a sampler could harm it. */
#include "stacks/burn.h"
#include "stacks/scene.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static void *do_nothing(void *unused)
{
    return unused;
}

/* A thread that is starting takes no descriptor, even for a moment. */
static void lowest_descriptor(void)
{
    int lowest = dup(STDERR_FILENO);
    close(lowest);
    for (int round = 0; round < 100; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
        while (pthread_tryjoin_np(thread, NULL) != 0)
            CHECK(dup(STDERR_FILENO) == lowest && close(lowest) == 0);
    }
}

static void work_and_sleep(void)
{
    burn(20);
    usleep(20000);
}

/* With no limit on the stack, the C library takes the heap's new pages for a part of it. */
static void coroutine_on_heap(void)
{
    enum { BYTES = 1 << 20 };
    ucontext_t outer, inner;
    CHECK(getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = sbrk(BYTES), .ss_size = BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, work_and_sleep, 0);
    CHECK(swapcontext(&outer, &inner) == 0);
}

static void fill_frame(int number)
{
    volatile char frame[2 << 20];
    for (size_t i = 0; i < sizeof frame; i += 1024)
        frame[i] = (char)number;
}

static void large_handler(void)
{
    struct sigaction action = {.sa_handler = fill_frame, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

static void block_for_a_moment(int number)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, number);
    sigprocmask(SIG_BLOCK, &all, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void raise_with_all_blocked(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

static void mask_in_handler(void)
{
    raise_with_all_blocked(block_for_a_moment);
}

static void work_and_wait(int number)
{
    sigset_t others;
    sigemptyset(&others);
    sigaddset(&others, number);
    burn(30);
    CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000000}, &others) == 0);
}

static void wait_in_handler(void)
{
    raise_with_all_blocked(work_and_wait);
}

static void main_leaves(void)
{
    fputs("unflushed", stdout);
    pthread_exit(NULL);
}

static void outlive_child(pid_t child, bool ends_as_thread)
{
    int status;
    if (child == 0) {
#pragma omp critical
        burn(1);
        if (ends_as_thread)
            pthread_exit(NULL);
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void child_without_handlers(void)
{
#pragma omp parallel num_threads(2)
    burn(5);
    outlive_child(_Fork(), false);
    outlive_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), false);
#ifdef _OPENMP
    /* A thread that ends waits for its workers, which a child lacks. */
    omp_pause_resource_all(omp_pause_soft);
#endif
    outlive_child(_Fork(), true);
}

/* From here on it may only read, write and end. */
static void strict_seccomp(void)
{
    int sink = open("/dev/null", O_WRONLY);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        return;
    for (int i = 0; i < 100000; i++)
        CHECK(write(sink, "", 1) == 1);
    syscall(SYS_exit, 0);
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static void own_perf_ring(void)
{
    pthread_t thread;
    for (int i = 0; i < 20; i++)
        CHECK(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
    usleep(100000);
    struct perf_event_attr event = {PERF_TYPE_SOFTWARE, sizeof event, .exclude_kernel = 1};
    int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    CHECK(mmap(NULL, 33 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0) !=
          MAP_FAILED);
}

/* The test ends its collector meanwhile. */
static void outlive_collector(void)
{
    burn(300);
    CHECK(printf("%d\n", getpid()) > 0 && fflush(stdout) == 0 && getchar() == EOF);
}

static void await_input(void)
{
    char byte;
    volatile size_t size = sizeof byte;
    CHECK(read(STDIN_FILENO, &byte, size) == 0);
}

static __attribute__((noinline)) void work_after(void)
{
    burn(60);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    static const scene scenes[] = {
        SCENE(lowest_descriptor), SCENE(coroutine_on_heap), SCENE(large_handler),
        SCENE(mask_in_handler),   SCENE(strict_seccomp),    SCENE(child_without_handlers),
        SCENE(own_perf_ring),     SCENE(await_input),       SCENE(wait_in_handler),
        SCENE(main_leaves),       SCENE(outlive_collector), {NULL, NULL}};
    CHECK(argc == 2);
    scene_named(argv[1], scenes)->play();
    work_after();
    return 0;
}
