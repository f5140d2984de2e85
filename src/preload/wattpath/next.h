/* For functions of the C library that wattpath stands before. */
#pragma once

#include "base/compiler.h"

/* The definition after this library's. An allocator that is starting may need it, or a handler. */
void *wp_find_next(_Atomic(void *) *next, const char *name);

/* Declares own_NAME, which the library exports as NAME. WP_NEXT_OF(NAME) is the one behind it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is one. */
#define WP_STAND_BEFORE(type, name)                                                                \
    static _Atomic(void *) next_##name;                                                            \
    static __attribute__((constructor)) void find_##name(void)                                     \
    {                                                                                              \
        wp_find_next(&next_##name, #name);                                                         \
    }                                                                                              \
    WP_EXPORT type own_##name __asm__(#name)
/* NOLINTEND(bugprone-macro-parentheses) */

#define WP_NEXT_OF(name)                                                                           \
    ((__typeof__(&own_##name))(WP_PEEK(next_##name) ?: wp_find_next(&next_##name, #name)))
