/* The C library's calls for signals, so that the program never sees wattpath's. */
#include "base/compiler.h"
#include "job/termination.h"
#include "preload/wattpath/next.h"
#include "sources/stacks/own_thread.h"
#include "sources/stacks/timer.h"

typedef int action_setter(int number, const struct sigaction *action, struct sigaction *old);
typedef sighandler_t handler_setter(int number, sighandler_t handler);
typedef int mask_setter(int how, const sigset_t *set, sigset_t *old);
typedef int stack_setter(const stack_t *stack, stack_t *old);

/* If it gives true, wp_termination_step_back must follow. */
static bool step_aside(int number, bool changes, sigset_t *mask)
{
    if (number == WP_TIMER_SIGNAL && changes)
        wp_timers_stand_aside();
    return number == SIGTERM && wp_termination_step_aside(mask);
}

WP_STAND_BEFORE(action_setter, sigaction);
int own_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    sigset_t mask;
    bool aside = step_aside(number, action, &mask);
    int result = WP_NEXT_OF(sigaction)(number, action, old);
    if (aside)
        wp_termination_step_back(&mask);
    if (result == 0)
        wp_timers_hide_action(old);
    return result;
}

static sighandler_t set_handler(handler_setter *next, int number, sighandler_t handler)
{
    sigset_t mask;
    bool aside = step_aside(number, true, &mask);
    struct sigaction old = {.sa_handler = next(number, handler)};
    if (aside)
        wp_termination_step_back(&mask);
    wp_timers_hide_action(&old);
    return old.sa_handler;
}

#define SETS_HANDLER(name)                                                                         \
    WP_STAND_BEFORE(handler_setter, name);                                                         \
    sighandler_t own_##name(int number, sighandler_t handler)                                      \
    {                                                                                              \
        return set_handler(WP_NEXT_OF(name), number, handler);                                     \
    }

SETS_HANDLER(signal)
SETS_HANDLER(bsd_signal)
SETS_HANDLER(ssignal)
SETS_HANDLER(sysv_signal)
SETS_HANDLER(__sysv_signal) /* what `signal` is in strict ISO C */

/* It also changes the mask, which stepping aside for SIGTERM would undo. */
WP_STAND_BEFORE(handler_setter, sigset);
sighandler_t own_sigset(int number, sighandler_t handler)
{
    return number == WP_TIMER_SIGNAL ? set_handler(WP_NEXT_OF(sigset), number, handler)
                                     : WP_NEXT_OF(sigset)(number, handler);
}

static int set_mask(mask_setter *next, int how, const sigset_t *set, sigset_t *old)
{
    if (!set || !wp_this_sampled.timer_period_ns)
        return next(how, set, old);
    /* The two sets may be one. */
    bool has_signal = sigismember(set, WP_TIMER_SIGNAL);
    wp_timer_before_mask(how, set);
    int result = next(how, set, old);
    if (result == 0)
        wp_timer_after_mask(how, has_signal);
    return result;
}

WP_STAND_BEFORE(mask_setter, sigprocmask);
int own_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return set_mask(WP_NEXT_OF(sigprocmask), how, set, old);
}

WP_STAND_BEFORE(mask_setter, pthread_sigmask);
int own_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return set_mask(WP_NEXT_OF(pthread_sigmask), how, set, old);
}

WP_STAND_BEFORE(stack_setter, sigaltstack);
int own_sigaltstack(const stack_t *stack, stack_t *old)
{
    return wp_timer_change_stack(WP_NEXT_OF(sigaltstack), stack, old);
}

#if WP_CAN_SAMPLE
/* The timer's signal must not end such a wait, nor come before the one that does. */
static long add_timer_signal(long mask, sigset_t *copy)
{
    const wp_own_thread *own = &wp_this_sampled;
    if (!mask || !own->timer_period_ns || !atomic_load(&own->shared->timer))
        return mask;
    *copy = *(const sigset_t *)mask;
    sigaddset(copy, WP_TIMER_SIGNAL);
    return (long)copy;
}

typedef long masked_wait(long a, long b, long c, long d, long e, long f);
#define WAITS_WITH_MASK(name, mask)                                                                \
    WP_STAND_BEFORE(masked_wait, name);                                                            \
    long own_##name(long a, long b, long c, long d, long e, long f)                                \
    {                                                                                              \
        sigset_t copy;                                                                             \
        (mask) = add_timer_signal(mask, &copy);                                                    \
        return WP_NEXT_OF(name)(a, b, c, d, e, f);                                                 \
    }

WAITS_WITH_MASK(sigsuspend, a)
WAITS_WITH_MASK(ppoll, d)
WAITS_WITH_MASK(__ppoll_chk, d)
WAITS_WITH_MASK(epoll_pwait, e)
WAITS_WITH_MASK(pselect, f)
#endif
