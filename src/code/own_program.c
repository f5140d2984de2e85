#include "code/own_program.h"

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
#include <sys/syscall.h>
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
    launch *helper = context;
    helper->failure = posix_spawn(NULL, helper->words[0], &helper->files, &helper->attributes,
                                  helper->words, helper->variables);
    return 0;
}

/* A child that never calls exec may end without a signal, and it leaves the helper an orphan. */
static int spawn_orphan(launch *helper)
{
    _Alignas(64) char stack[32 << 10];
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t child = wp_plain_clone(spawn, stack + sizeof stack, CLONE_VM | CLONE_VFORK, helper);
    int failure = child < 0 ? errno : helper->failure;
    if (child > 0)
        waitpid(child, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

int wp_own_program_start(const char *name, char **words, int input)
{
    wp_loaded_file self;
    char program[PATH_MAX];
    if (!wp_loaded_file_at((void *)spawn, &self) ||
        !wp_path(program, "%s/../lib/wattpath/%s", dirname(self.path), name))
        return ENOENT;
    /* Without what would load a tool into it. */
    launch helper = {words, wp_copy_environment("LD_PRELOAD=")};
    if (!helper.variables)
        return ENOMEM;
    posix_spawnattr_init(&helper.attributes);
    posix_spawnattr_setflags(&helper.attributes, POSIX_SPAWN_SETSID);
    /* One that is stuck must not keep a launcher waiting for the job's output. */
    posix_spawn_file_actions_init(&helper.files);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&helper.files, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&helper.files, STDOUT_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&helper.files, STDOUT_FILENO, STDERR_FILENO);
    if (input < 0)
        posix_spawn_file_actions_adddup2(&helper.files, STDOUT_FILENO, STDIN_FILENO);
    words[0] = program;
    int failure = spawn_orphan(&helper);
    words[0] = NULL;
    posix_spawn_file_actions_destroy(&helper.files);
    posix_spawnattr_destroy(&helper.attributes);
    free(helper.variables);
    return failure;
}

void wp_own_program_begin(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) != 0)
#endif
        for (int descriptor = STDERR_FILENO + 1; descriptor < 65536; descriptor++)
            close(descriptor);

    /* A batch system sends these to every process of a job, which then wants its last figures. */
    static const int warnings[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < WP_COUNT_OF(warnings); i++)
        sigaddset(&blocked, warnings[i]);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}
