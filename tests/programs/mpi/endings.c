/*
 * Usage: endings WAY [RANK]. All ranks meet 10 times, and then RANK, or every rank, ends in that
 * way. Each says "ready PID" first. Those that do not end wait for the file "go".
 */
#include "mpi/common.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static volatile sig_atomic_t caught;

static void note(int number)
{
    caught = number;
}

static void leave(int number, siginfo_t *details, void *context)
{
    (void)context;
    _exit(details->si_signo == number ? 42 : 1);
}

static void die_after_all(int number)
{
    if (write(STDOUT_FILENO, "cleaned up\n", 11) != 11)
        _exit(1);
    signal(number, SIG_DFL);
    raise(number);
}

static void finalize(void)
{
    MPI_Finalize();
}

static void require_action(void (*expected)(int))
{
    struct sigaction present;
    REQUIRE(sigaction(SIGTERM, NULL, &present) == 0 && present.sa_handler == expected);
}

static void kill_a_child(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        raise(SIGTERM);
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
}

static void use_up_descriptors(void)
{
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}) == 0);
    /* The tool may hold one for a moment. */
    for (int round = 0; round < 20; round++) {
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
        usleep(5000);
    }
}

static void end(const char *way)
{
    if (strcmp(way, "abort") == 0)
        MPI_Abort(WORLD, 7);
    if (strcmp(way, "exit") == 0)
        exit(7);
    if (strcmp(way, "at-exit") == 0)
        exit(0);
    if (strcmp(way, "allocate") == 0) {
        void *volatile block = malloc((size_t)1 << 30);
        REQUIRE(block);
        free(block);
        return;
    }
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "late-handler") == 0) {
        struct sigaction old, action = {.sa_sigaction = leave, .sa_flags = SA_SIGINFO};
        REQUIRE(sigaction(SIGTERM, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    }
    if (strcmp(way, "clean-up") == 0)
        REQUIRE(signal(SIGTERM, die_after_all) == SIG_DFL);
    if (strcmp(way, "ignore") == 0)
        signal(SIGTERM, SIG_IGN);
    if (strcmp(way, "child") == 0)
        kill_a_child();
    else if (strcmp(way, "descriptors") == 0)
        use_up_descriptors();
    else if (strcmp(way, "wait") != 0)
        kill(getpid(), SIGTERM);
}

int main(int argc, char **argv)
{
    bool early = strcmp(argv[1], "early-handler") == 0;
    if (early)
        signal(SIGTERM, note);
    if (strcmp(argv[1], "at-exit") == 0)
        atexit(finalize);
    start_mpi(MPI_THREAD_SINGLE);
    require_action(early ? note : SIG_DFL);
    for (int i = 0; i < 10; i++) {
        usleep(10000);
        MPI_Barrier(WORLD);
    }
    /* The others have then left the last barrier too. */
    MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, WORLD);
    printf("ready %d %d\n", rank, getpid());
    fflush(stdout);
    if (argc < 3 || rank == strtol(argv[2], NULL, 10))
        end(argv[1]);
    while (access("go", F_OK) != 0)
        usleep(10000);
    if (caught)
        printf("caught %d\n", caught);
    return MPI_Finalize();
}
