/* The C library's ways to set a signal's action, so that the program never sees wattpath's. */
#include "base/compiler.h"
#include "job/termination.h"

#include <dlfcn.h>

/* A handler may be the first to call one, and must not need the loader then. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define STAND_BEFORE(name, result, parameters, arguments)                                          \
    static _Atomic(void *) next_##name;                                                            \
    static __attribute__((constructor)) void find_##name(void)                                     \
    {                                                                                              \
        WP_POKE(next_##name, dlsym(RTLD_NEXT, #name));                                             \
    }                                                                                              \
    WP_EXPORT result own_##name parameters __asm__(#name);                                         \
    result own_##name parameters                                                                   \
    {                                                                                              \
        if (!WP_PEEK(next_##name))                                                                 \
            find_##name();                                                                         \
        sigset_t mask;                                                                             \
        bool aside = number == SIGTERM && wp_termination_step_aside(&mask);                        \
        result outcome = ((__typeof__(&own_##name))WP_PEEK(next_##name))arguments;                 \
        if (aside)                                                                                 \
            wp_termination_step_back(&mask);                                                       \
        return outcome;                                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

STAND_BEFORE(sigaction, int, (int number, const struct sigaction *action, struct sigaction *old),
             (number, action, old))
STAND_BEFORE(signal, sighandler_t, (int number, sighandler_t handler), (number, handler))
/* What `signal` is in strict ISO C. */
STAND_BEFORE(__sysv_signal, sighandler_t, (int number, sighandler_t handler), (number, handler))
