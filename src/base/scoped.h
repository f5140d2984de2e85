/* What lasts to the end of a block, however that is left. */
#pragma once

#include "base/compiler.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>

#define WP_AT_BLOCK_END(function) __attribute__((cleanup(function), unused))

/* The program never sees an errno of ours. */
#define WP_KEEP_ERRNO WP_AT_BLOCK_END(wp_restore_errno) const int saved_errno = errno
WP_INLINE void wp_restore_errno(const int *saved)
{
    errno = *saved;
}

#define WP_HOLD(mutex)                                                                             \
    WP_AT_BLOCK_END(wp_release_mutex)                                                              \
    pthread_mutex_t *const held = (pthread_mutex_lock(mutex), mutex)
WP_INLINE void wp_release_mutex(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/*
 * For a lock that a signal handler may need while its own thread has it. Leaves the function if so.
 * `inside` is a thread-local flag of that lock's.
 */
#define WP_HOLD_UNLESS_INSIDE(mutex, inside)                                                       \
    if (inside)                                                                                    \
        return;                                                                                    \
    WP_AT_BLOCK_END(wp_lower_flag) volatile bool *const raised = ((inside) = true, &(inside));     \
    WP_HOLD(mutex)
WP_INLINE void wp_lower_flag(volatile bool *const *flag)
{
    **flag = false;
}

/* Scripts expect a decimal point, whatever locale the program has chosen. */
#define WP_PLAIN_LOCALE                                                                            \
    WP_AT_BLOCK_END(wp_restore_locale)                                                             \
    locale_t programs_locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL))
static inline void wp_restore_locale(const locale_t *before)
{
    locale_t plain = uselocale(*before);
    if (plain != *before)
        freelocale(plain);
}
