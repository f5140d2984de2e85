/*
 * Usage: undisturbed SCENE. Each scene does something that a sampler could disturb, and checks or
 * prints what it sees. The work before and after it shows whether the sampler was running.
 */
#include "stacks/burn.h"
#include "stacks/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { SMALL_STACK_BYTES = 16 << 10 };

static const struct timespec one_ms = {.tv_nsec = 1000000};
static sigset_t no_signals, all_signals;
static volatile sig_atomic_t handled;
static char *program;

static void count(int number)
{
    (void)number;
    handled++;
}

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, before;
    CHECK(sigaction(number, &action, &before) == 0 && before.sa_handler == SIG_DFL);
}

static void alarm_in_ms(int ms)
{
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = ms * 1000}, NULL) == 0);
}

static void *in_thread(void *(*routine)(void *))
{
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, routine, NULL) == 0 && pthread_join(thread, &result) == 0);
    return result;
}

/* Sleeps */

#define CHECK_SLEEP(condition)                                                                     \
    do {                                                                                           \
        burn(1.3);                                                                                 \
        double begin_ms = clock_ms(CLOCK_MONOTONIC);                                               \
        CHECK(condition);                                                                          \
        CHECK(clock_ms(CLOCK_MONOTONIC) - begin_ms >= 0.999);                                      \
    } while (0)

static bool suspends_until_alarm(void)
{
    sigset_t only_alarm = no_signals;
    sigaddset(&only_alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &only_alarm, NULL);
    handled = 0;
    alarm_in_ms(1);
    sigsuspend(&no_signals);
    return handled == 1;
}

static void sleeps(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    handle(SIGALRM, count, 0);
    for (int i = 0; i < 15; i++) {
        CHECK_SLEEP(nanosleep(&one_ms, NULL) == 0);
        CHECK_SLEEP(clock_nanosleep(CLOCK_MONOTONIC, 0, &one_ms, NULL) == 0);
        CHECK_SLEEP(poll(NULL, 0, 1) == 0);
        CHECK_SLEEP(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000}) == 0);
        CHECK_SLEEP(epoll_wait(poller, &event, 1, 1) == 0);
        CHECK_SLEEP(sigtimedwait(&all_signals, NULL, &one_ms) < 0 && errno == EAGAIN);
        CHECK_SLEEP(ppoll(NULL, 0, &one_ms, &no_signals) == 0);
        CHECK_SLEEP(suspends_until_alarm());
    }
}

/* A signal that became pending during the work would end the sleeps that unblock it. */
static void masked_sleeps(void)
{
    CHECK(sigprocmask(SIG_SETMASK, &all_signals, NULL) == 0);
    sleeps();
    CHECK(sigprocmask(SIG_SETMASK, &no_signals, NULL) == 0);
}

/* Descriptors */

/* One that is open only for a moment, to read a file of /proc say, is left out. */
static void *list_descriptors(void *unused)
{
    bool closed[2048] = {false};
    for (int look = 0; look < 5; look++) {
        burn(4);
        for (size_t i = 0; i < sizeof closed; i++)
            closed[i] |= fcntl((int)i, F_GETFD) < 0;
    }
    for (size_t i = 0; i < sizeof closed; i++)
        if (!closed[i])
            printf("descriptor %zu\n", i);
    return unused;
}

static void descriptors(void)
{
    list_descriptors(NULL);
    in_thread(list_descriptors);
    closefrom(3);
}

/* Signals */

static void show_signals(void)
{
    sigset_t blocked, pending;
    stack_t stack;
    CHECK(!sigprocmask(SIG_BLOCK, NULL, &blocked) && !sigpending(&pending));
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            printf("signal %d: default %d, blocked %d, pending %d\n", number,
                   action.sa_handler == SIG_DFL, sigismember(&blocked, number),
                   sigismember(&pending, number));
    }
}

static void own_profiler(void)
{
    struct itimerval every_10_ms = {{0, 10000}, {0, 10000}}, before;
    show_signals();
    handle(SIGPROF, count, 0);
    double begin_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    CHECK(setitimer(ITIMER_PROF, &every_10_ms, &before) == 0 && !timerisset(&before.it_value));
    for (int i = 0; handled < 10; i++) {
        CHECK(i < 1000);
        burn(5);
    }
    CHECK(setitimer(ITIMER_PROF, &before, NULL) == 0);
    /* The timer counts in ticks, so this is loose. A sampler's signals would come far sooner. */
    CHECK(clock_ms(CLOCK_PROCESS_CPUTIME_ID) - begin_ms > 40);
}

static void *raise_urgent(void *unused)
{
    burn(30);
    CHECK(raise(SIGURG) == 0);
    burn(30);
    return unused;
}

static void count_urgent_signals(void)
{
    raise_urgent(NULL);
    in_thread(raise_urgent);
    CHECK(handled == 2);
}

static void own_sigaction(void)
{
    handle(SIGURG, count, 0);
    count_urgent_signals();
}

static void own_signal(void)
{
    CHECK(signal(SIGURG, count) == SIG_DFL);
    count_urgent_signals();
}

/* This thread starts with all signals blocked. */
static void *await_signals(void *unused)
{
    int number;
    burn(40);
    CHECK(raise(SIGWINCH) == 0 && sigwait(&all_signals, &number) == 0 && number == SIGWINCH);
    burn(20);
    siginfo_t sent;
    CHECK(kill(getpid(), SIGURG) == 0 && sigwaitinfo(&all_signals, &sent) == SIGURG);
    CHECK(sent.si_code == SI_USER);
    CHECK(sigtimedwait(&all_signals, NULL, &one_ms) < 0 && errno == EAGAIN);
    return unused;
}

static void own_sigwait(void)
{
    CHECK(pthread_sigmask(SIG_SETMASK, &all_signals, NULL) == 0);
    await_signals(NULL);
    in_thread(await_signals);
    CHECK(pthread_sigmask(SIG_SETMASK, &no_signals, NULL) == 0);
}

/* Stacks */

/* A page that cannot be touched lies below it. */
static stack_t guarded_stack(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *area = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area + page, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = area + page, .ss_size = size};
}

static char *volatile handlers_frame;

static void work_in_handler(int number)
{
    (void)number;
    handlers_frame = __builtin_frame_address(0);
    burn(50);
}

static void own_altstack(void)
{
    stack_t mine = guarded_stack(64 << 10), seen;
    CHECK(sigaltstack(&mine, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    handle(SIGUSR1, work_in_handler, SA_ONSTACK);
    burn(30);
    CHECK(raise(SIGUSR1) == 0 && (size_t)(handlers_frame - (char *)mine.ss_sp) < mine.ss_size);
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen) == 0 && seen.ss_sp == mine.ss_sp);
    CHECK(munmap(mine.ss_sp, mine.ss_size) == 0);
    CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
}

/* Takes half of a small stack, and then computes, writes and sleeps. */
static void *fill_stack(void *unused)
{
    char half[SMALL_STACK_BYTES / 2] = "";
    int file = creat("output", 0600);
    burn(20);
    CHECK(write(file, half, sizeof half) > 0 && fsync(file) == 0 && close(file) == 0);
    CHECK(usleep(15000) == 0);
    return unused;
}

static void small_threads(void)
{
    long least = sysconf(_SC_THREAD_STACK_MIN);
    pthread_attr_t small;
    pthread_attr_init(&small);
    CHECK(
        !pthread_attr_setstacksize(&small, least > SMALL_STACK_BYTES ? least : SMALL_STACK_BYTES));
    CHECK(pthread_setattr_default_np(&small) == 0);
    for (int i = 0; i < 4; i++)
        in_thread(fill_stack);
}

static ucontext_t scheduler, coroutine;

static void fill_and_yield(void)
{
    do
        fill_stack(NULL);
    while (swapcontext(&coroutine, &scheduler) == 0);
}

static void coroutines(void)
{
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = guarded_stack(SMALL_STACK_BYTES);
    makecontext(&coroutine, fill_and_yield, 0);
    for (int i = 0; i < 4; i++) {
        CHECK(swapcontext(&scheduler, &coroutine) == 0);
        burn(5);
    }
}

/* Calls that do not return */

static void count_cleanup(void *unused)
{
    (void)unused;
    handled++;
}

static void *read_for_ever(void *pipe_ends)
{
    char byte;
    pthread_cleanup_push(count_cleanup, NULL);
    burn(5);
    CHECK(read(*(int *)pipe_ends, &byte, 1) > 0);
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, read_for_ever, ends) == 0);
        burn(2 * i);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED && handled == i + 1);
    }
}

static sigjmp_buf awake;

static void jump_out(int number)
{
    siglongjmp(awake, number);
}

static void long_jump(void)
{
    handle(SIGALRM, jump_out, 0);
    for (handled = 0; handled < 8; handled++) {
        burn(5);
        if (sigsetjmp(awake, 1) == 0) {
            alarm_in_ms(5);
            sleep(30);
            errx(1, "the sleep returned");
        }
    }
}

/* errno */

static void kept_errno(void)
{
    volatile int *seen = &errno;
    char byte = 0;
    int file = open("/dev/zero", O_RDWR);
    for (int i = 0; i < 20; i++) {
        *seen = EDOM;
        burn(5);
        CHECK(read(file, &byte, 1) == 1 && write(file, &byte, 1) == 1 && usleep(2000) == 0);
        CHECK(*seen == EDOM);
        CHECK(read(-1, &byte, 1) < 0 && *seen == EBADF);
        CHECK(!fopen("missing", "r") && *seen == ENOENT);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = -1}, NULL) < 0 && *seen == EINVAL);
    }
}

/* Processes */

static void check_only_child(pid_t child, int expected)
{
    int status;
    CHECK(child > 0 && wait(&status) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void children(void)
{
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    handle(SIGCHLD, count, SA_RESTART);
    pid_t child = fork();
    if (child == 0) {
        in_thread(list_descriptors);
        exit(3);
    }
    check_only_child(child, 3);
    child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execl(program, program, "inherited", NULL);
        _exit(1);
    }
    check_only_child(child, 0);
    int status = system("exit 5"); /* NOLINT(cert-env33-c) */
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 5 && handled == 3);
}

static void inherited(void)
{
    show_signals();
    list_descriptors(NULL);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void exec(void)
{
    execl(program, program, "inherited", NULL);
    err(1, "%s", program);
}

static __attribute__((noinline)) void work_before(void)
{
    burn(40);
    CHECK(puts("before") >= 0 && fflush(stdout) == 0);
}

static __attribute__((noinline)) void work_after(void)
{
    burn(60);
    puts("after");
}

int main(int argc, char **argv)
{
    static const scene scenes[] = {SCENE(sleeps),       SCENE(masked_sleeps), SCENE(descriptors),
                                   SCENE(own_profiler), SCENE(own_sigaction), SCENE(own_signal),
                                   SCENE(own_sigwait),  SCENE(own_altstack),  SCENE(small_threads),
                                   SCENE(coroutines),   SCENE(cancel),        SCENE(long_jump),
                                   SCENE(kept_errno),   SCENE(children),      SCENE(inherited),
                                   SCENE(exec),         {NULL, NULL}};
    CHECK(argc == 2);
    program = argv[0];
    sigemptyset(&no_signals);
    sigfillset(&all_signals);
    work_before();
    scene_named(argv[1], scenes)->play();
    work_after();
    return 0;
}
