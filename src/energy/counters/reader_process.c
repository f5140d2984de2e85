/* Starts lib/wattpath/sensor-reader so that the measured program does not notice. */
#include "energy/counters/vendor.h"

#include "base/files.h"
#include "code/loaded.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The same as clone, which ThreadSanitizer would take for a fork. */
int wp_plain_clone(int (*run)(void *), void *stack, int flags, void *argument,
                   ...) __asm__("__clone");

typedef struct {
    char **words, **variables;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    int failure;
} launch;

static int spawn(void *context)
{
    launch *reader = context;
    reader->failure = posix_spawn(NULL, reader->words[0], &reader->files, &reader->attributes,
                                  reader->words, reader->variables);
    return 0;
}

/* A child that never calls exec may end without a signal, and it leaves the reader an orphan. */
static int spawn_orphan(launch *reader)
{
    _Alignas(64) char stack[32 << 10];
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t child = wp_plain_clone(spawn, stack + sizeof stack, CLONE_VM | CLONE_VFORK, reader);
    int failure = child < 0 ? errno : reader->failure;
    if (child > 0)
        waitpid(child, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

static int start_on(int socket, char **words)
{
    wp_loaded_file self;
    char program[PATH_MAX];
    if (!wp_loaded_file_at((void *)start_on, &self) ||
        !wp_path(program, "%s/../lib/wattpath/sensor-reader", dirname(self.path)))
        return ENOENT;
    /* Without what would load a tool into the reader. */
    launch reader = {words, wp_copy_environment("LD_PRELOAD=")};
    if (!reader.variables)
        return ENOMEM;
    posix_spawnattr_init(&reader.attributes);
    posix_spawnattr_setflags(&reader.attributes, POSIX_SPAWN_SETSID);
    /* A reader that is stuck in a driver must not keep a launcher waiting for the job's output. */
    posix_spawn_file_actions_init(&reader.files);
    posix_spawn_file_actions_adddup2(&reader.files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&reader.files, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&reader.files, STDOUT_FILENO, STDERR_FILENO);
    words[0] = program;
    int failure = spawn_orphan(&reader);
    words[0] = NULL;
    posix_spawn_file_actions_destroy(&reader.files);
    posix_spawnattr_destroy(&reader.attributes);
    free(reader.variables);
    return failure;
}

int wp_reader_process_start(char **words)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    /* It must not stand in for a standard stream that the program has closed. */
    int own = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int failure = own < 0 ? errno : start_on(ends[1], words);
    close(ends[0]);
    close(ends[1]);
    if (failure && own >= 0)
        close(own);
    errno = failure;
    return failure ? -1 : own;
}
