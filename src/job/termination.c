#include "job/termination.h"

#include "base/scoped.h"
#include "job/checkpoint.h"
#include "job/source.h"
#include "ledger/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* A launcher leaves a rank about a second, and the program's own handler needs most of that. */
#define HANDLER_PATIENCE_NS (250 * WP_NS_PER_MS)

static struct {
    int (*real_sigaction)(int, const struct sigaction *, struct sigaction *);
    _Atomic pid_t process; /* that is or was watched; never a forked child */
    atomic_flag busy;
    bool on;
    struct sigaction programs;
} watch = {.busy = ATOMIC_FLAG_INIT};

/* With signals blocked, whoever has the lock is another thread, and about to let go. */
static void lock(sigset_t *mask)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, mask);
    while (atomic_flag_test_and_set(&watch.busy))
        sched_yield();
}

static void unlock(const sigset_t *mask)
{
    atomic_flag_clear(&watch.busy);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static void on_termination(int number, siginfo_t *details, void *context)
{
    int saved_errno = errno;
    bool is_watched = atomic_load(&watch.process) == getpid();
    sigset_t mask;
    if (is_watched)
        lock(&mask);
    struct sigaction programs = watch.programs;
    if (is_watched) {
        unlock(&mask);
        WP_POKE(wp_recorder.ledger->is_terminated, true);
        WP_TELL_SOURCES(terminated, );
        if (programs.sa_handler == SIG_DFL)
            wp_checkpoint_last();
        else
            wp_checkpoint_now(HANDLER_PATIENCE_NS);
    }
    errno = saved_errno;
    if (programs.sa_handler == SIG_DFL) {
        watch.real_sigaction(number, &programs, NULL);
        raise(number);
        /* Inside sigsuspend, the mask that returning would restore may block it. */
        sigemptyset(&mask);
        sigaddset(&mask, number);
        pthread_sigmask(SIG_UNBLOCK, &mask, NULL);
    } else if (programs.sa_handler == SIG_IGN) {
        return;
    } else if (programs.sa_flags & SA_SIGINFO) {
        programs.sa_sigaction(number, details, context);
    } else {
        programs.sa_handler(number);
    }
}

static void remove_handler(void)
{
    struct sigaction present;
    if (watch.real_sigaction(SIGTERM, NULL, &present) == 0 &&
        present.sa_sigaction == on_termination)
        watch.real_sigaction(SIGTERM, &watch.programs, NULL);
}

static void add_handler(void)
{
    struct sigaction action;
    /* The first process of a container ignores the signal by default. */
    if (watch.real_sigaction(SIGTERM, NULL, &action) != 0 || action.sa_handler == SIG_IGN ||
        action.sa_sigaction == on_termination || (action.sa_handler == SIG_DFL && getpid() == 1))
        return;
    watch.programs = action;
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = on_termination;
    watch.real_sigaction(SIGTERM, &action, NULL);
}

void wp_termination_watch(bool on)
{
    if (on && !watch.real_sigaction)
        watch.real_sigaction = dlsym(RTLD_NEXT, "sigaction");
    if (!watch.real_sigaction || (!on && atomic_load(&watch.process) != getpid()))
        return;
    /* A parent's thread may have held the lock at the fork. */
    if (atomic_exchange(&watch.process, getpid()) != getpid())
        atomic_flag_clear(&watch.busy);
    sigset_t mask;
    lock(&mask);
    watch.on = on;
    (on ? add_handler : remove_handler)();
    unlock(&mask);
}

bool wp_termination_step_aside(sigset_t *mask)
{
    pid_t process = atomic_load(&watch.process);
    /* A child of vfork shares this memory, so it only reads. */
    bool is_watched = process == getpid();
    if (is_watched)
        lock(mask);
    if (process)
        remove_handler();
    return is_watched;
}

void wp_termination_step_back(const sigset_t *mask)
{
    WP_KEEP_ERRNO;
    if (watch.on)
        add_handler();
    unlock(mask);
}
