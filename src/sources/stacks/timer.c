#include "sources/stacks/timer.h"

#include "base/scoped.h"
#include "os/stack.h"
#include "sources/stacks/own_thread.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The kernel needs up to 12 KiB of a stack for a signal. */
enum { LEAST_STACK_BYTES = 16 << 10, MOST_STACK_BYTES = 64 << 20 };

bool wp_timer_is_hidden;

static struct {
    _Atomic pid_t process; /* while the handler is installed */
    atomic_flag busy;
    wp_segment *segment; /* while timers may start */
    struct sigaction programs;
} timers = {.busy = ATOMIC_FLAG_INIT};

/* By the kernel itself, since the C library's way leads back here. */
static uint64_t change_mask(int how, uint64_t signals)
{
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof before);
    return before;
}

static bool has_timer_signal(uint64_t mask)
{
    return mask >> (WP_TIMER_SIGNAL - 1) & 1;
}

/* Gives the mask. */
static uint64_t lock(void)
{
    uint64_t mask = change_mask(SIG_SETMASK, UINT64_MAX);
    while (atomic_flag_test_and_set(&timers.busy))
        syscall(SYS_sched_yield);
    return mask;
}

static void unlock(uint64_t mask)
{
    atomic_flag_clear(&timers.busy);
    change_mask(SIG_SETMASK, mask);
}

static struct timespec span_of(int64_t duration_ns)
{
    return (struct timespec){duration_ns / WP_NS_PER_S, duration_ns % WP_NS_PER_S};
}

/* 0 disarms it. Gives what was left. */
static int64_t arm(int64_t first_ns)
{
    const wp_own_thread *own = &wp_this_sampled;
    struct itimerspec times = {span_of(own->timer_period_ns), span_of(first_ns)}, before = {0};
    int id = atomic_load(&own->shared->timer);
    if (id)
        syscall(SYS_timer_settime, id - 1, 0, &times, &before);
    return WP_MAX(before.it_value.tv_sec * WP_NS_PER_S + before.it_value.tv_nsec, 1);
}

static void on_timer(int number, siginfo_t *details, void *context)
{
    (void)number;
    WP_KEEP_ERRNO;
    wp_own_thread *own = &wp_this_sampled;
    if (details->si_code != SI_TIMER || !own->timer_period_ns)
        return;
    int64_t kind_ns[WP_TIME_KINDS] = {0};
    kind_ns[wp_returns_from_kernel(context) ? WP_TIME_SYSTEM : WP_TIME_COMPUTING] =
        own->timer_period_ns * (1 + (int64_t)details->si_overrun);
    wp_copy_stack(context, NULL, kind_ns);
    if (own->timer_period_ns != WP_PEEK(own->session->period_ns) && !own->timer_left_ns)
        arm(own->timer_period_ns = WP_PEEK(own->session->period_ns));
}

/* Since these versions, such a timer fires only on the way back from the kernel. */
static bool spares_system_calls(void)
{
#if defined(__x86_64__)
    enum { MAJOR = 5, MINOR = 10 };
#else
    enum { MAJOR = 5, MINOR = 17 };
#endif
    struct utsname kernel;
    char *rest;
    long major = uname(&kernel) == 0 ? strtol(kernel.release, &rest, 10) : 0;
    return major > MAJOR || (major == MAJOR && strtol(rest + 1, NULL, 10) >= MINOR);
}

static bool install(wp_error *error)
{
    /* A parent's thread may have held the lock at a fork. */
    atomic_flag_clear(&timers.busy);
    atomic_store(&timers.process, 0);
    struct sigaction programs, action = {.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    action.sa_sigaction = on_timer;
    sigfillset(&action.sa_mask);
    if (!wp_timer_is_hidden)
        return wp_fail(error, "a timer needs wattpath to be the first library that is preloaded");
    if (sigaction(WP_TIMER_SIGNAL, NULL, &programs) != 0 || programs.sa_handler != SIG_DFL)
        return wp_fail(error, "the program uses SIGURG, which a timer needs");
    timers.programs = programs;
    sigaction(WP_TIMER_SIGNAL, &action, NULL);
    atomic_store(&timers.process, getpid());
    return true;
}

bool wp_timers_begin(wp_segment *segment, bool is_asked_for, wp_error *error)
{
    if (!is_asked_for && !spares_system_calls())
        return wp_fail(error, "on this kernel a timer could interrupt the program's system calls "
                              "(--sampler timer accepts that)");
    if (atomic_load(&timers.process) != getpid() && !install(error))
        return false;
    timers.segment = segment;
    return true;
}

static void delete_timer(wp_sampled_thread *thread)
{
    int id = thread ? atomic_exchange(&thread->timer, 0) : 0;
    if (id)
        syscall(SYS_timer_delete, id - 1);
}

static void delete_all(void)
{
    const wp_session *session = wp_session_in(timers.segment);
    for (uint32_t i = 0; session && i < atomic_load(&session->thread_count); i++)
        delete_timer(wp_follow(timers.segment, &session->threads[i]));
    timers.segment = NULL;
}

void wp_timers_end(void)
{
    if (atomic_load(&timers.process) != getpid())
        return;
    uint64_t mask = lock();
    delete_all();
    unlock(mask);
}

void wp_timers_stand_aside(void)
{
    WP_KEEP_ERRNO;
    if (atomic_load(&timers.process) != getpid())
        return;
    uint64_t mask = lock();
    if (timers.segment) {
        wp_session *session = wp_session_in(timers.segment);
        atomic_store(&session->is_partial, true);
        atomic_store(&session->has_stood_aside, true);
    }
    delete_all();
    /* To ignore a signal drops those that are pending. */
    if (atomic_exchange(&timers.process, 0)) {
        sigaction(WP_TIMER_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        sigaction(WP_TIMER_SIGNAL, &timers.programs, NULL);
    }
    unlock(mask);
}

void wp_timers_hide_action(struct sigaction *action)
{
    if (action && action->sa_sigaction == on_timer)
        *action = timers.programs;
}

/* A coroutine's stack may have no room for a signal. */
static bool find_signal_stack(wp_own_thread *own)
{
    stack_t present;
    if (syscall(SYS_sigaltstack, NULL, &present) != 0)
        return false;
    if (!(present.ss_flags & SS_DISABLE))
        return present.ss_size >= LEAST_STACK_BYTES;
    /* A handler of the program's with SA_ONSTACK moves here from the thread's own stack. */
    size_t guard_bytes = (size_t)getpagesize();
    size_t bytes =
        WP_MIN(wp_stack_size(), MOST_STACK_BYTES) + 2 * (size_t)LEAST_STACK_BYTES + guard_bytes;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    own->signal_stack = (stack_t){.ss_sp = pages, .ss_size = bytes};
    mprotect(pages, guard_bytes, PROT_NONE);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return syscall(SYS_sigaltstack, &own->signal_stack, NULL) == 0;
}

bool wp_timer_start(void)
{
    wp_own_thread *own = &wp_this_sampled;
    if (!find_signal_stack(own))
        return false;
    struct sigevent event = {.sigev_signo = WP_TIMER_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = own->shared->tid;
    int id;
    uint64_t mask = lock();
    bool is_made =
        timers.segment && syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) == 0;
    if (is_made) {
        atomic_store(&own->shared->timer, id + 1);
        own->timer_period_ns = WP_PEEK(own->session->period_ns);
        /* At any point of the period, or short threads would never be seen as they begin. */
        own->timer_left_ns = 1 + (int64_t)(wp_hash_word(WP_HASH_SEED, (uint64_t)wp_monotonic_ns()) %
                                           (uint64_t)own->timer_period_ns);
    }
    unlock(mask);
    wp_timer_after_mask(SIG_SETMASK, has_timer_signal(mask));
    return is_made;
}

void wp_timer_stop(void)
{
    wp_own_thread *own = &wp_this_sampled;
    /* In a forked child, the entry is the parent's. */
    if (own->timer_period_ns && own->session->pid == getpid())
        delete_timer(own->shared);
    own->timer_period_ns = 0;
    stack_t present;
    if (!own->signal_stack.ss_sp || syscall(SYS_sigaltstack, NULL, &present) != 0 ||
        (present.ss_sp == own->signal_stack.ss_sp &&
         syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;
    munmap(own->signal_stack.ss_sp, own->signal_stack.ss_size);
    own->signal_stack = (stack_t){0};
}

/* A child of vfork shares this memory, but not the timer. */
static bool has_timer(void)
{
    return wp_this_sampled.timer_period_ns && wp_this_sampled.session->pid == getpid();
}

void wp_timer_before_mask(int how, const sigset_t *set)
{
    wp_own_thread *own = &wp_this_sampled;
    if (how == SIG_UNBLOCK || own->timer_left_ns || !sigismember(set, WP_TIMER_SIGNAL) ||
        !has_timer())
        return;
    WP_KEEP_ERRNO;
    /* Then this is within a handler, whose return lifts the block unseen. */
    if (has_timer_signal(change_mask(SIG_BLOCK, 0)))
        return;
    own->timer_left_ns = arm(0);
    atomic_store(&own->shared->is_paused, true);
}

void wp_timer_after_mask(int how, bool had_signal)
{
    wp_own_thread *own = &wp_this_sampled;
    if (!own->timer_left_ns || !has_timer())
        return;
    WP_KEEP_ERRNO;
    bool is_free = how == SIG_SETMASK ? !had_signal : how == SIG_UNBLOCK && had_signal;
    atomic_store(&own->shared->is_paused, !is_free);
    if (!is_free)
        return;
    int64_t left_ns = own->timer_left_ns;
    own->timer_left_ns = 0;
    arm(left_ns);
}

int wp_timer_change_stack(int (*change)(const stack_t *, stack_t *), const stack_t *stack,
                          stack_t *old)
{
    wp_own_thread *own = &wp_this_sampled;
    bool is_off = stack && stack->ss_flags & SS_DISABLE;
    if (stack && !is_off && stack->ss_size < LEAST_STACK_BYTES && has_timer()) {
        atomic_store(&own->shared->is_paused, true);
        wp_timer_stop();
    }
    int result = change(stack, old);
    if (result != 0 || !own->signal_stack.ss_sp)
        return result;
    if (old && old->ss_sp == own->signal_stack.ss_sp)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (is_off)
        change(&own->signal_stack, NULL);
    return result;
}
