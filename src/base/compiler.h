/* The basic types, attributes and small macros that every layer uses. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Symbols are hidden by default. This marks those that another shared object needs. */
#define WP_EXPORT __attribute__((visibility("default")))
#define WP_INLINE static inline __attribute__((always_inline))
#define WP_COLD __attribute__((cold, noinline))
/* Nothing below such a function is the program's work, so no sample of it is kept. */
#define WP_OWN_WORK __attribute__((section("wp_own_work"), noinline))
#define WP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
/* The default model for shared objects would cost a function call on every access. */
#define WP_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define WP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define WP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WP_CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* For a figure that one thread writes and any other may read: plain moves, with no bus lock. */
#define WP_PEEK(figure) atomic_load_explicit(&(figure), memory_order_relaxed)
#define WP_POKE(figure, value) atomic_store_explicit(&(figure), value, memory_order_relaxed)
#define WP_BUMP(figure, amount) WP_POKE(figure, WP_PEEK(figure) + (amount))

#define WP_CACHE_LINE 64
#if defined(__x86_64__)
#define WP_LARGEST_PAGE 4096
#else
#define WP_LARGEST_PAGE 65536
#endif

WP_INLINE void wp_prefetch_for_writing(const void *address)
{
#if defined(__x86_64__)
    /* Without -mprfchw, the builtin asks only to read. */
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Rounded down; 0 for a number below 1. */
WP_INLINE int wp_log2(int64_t number)
{
    return 63 - __builtin_clzll((uint64_t)WP_MAX(number, 1));
}
