/*
 * Each symbol has libgomp's version, but not as the default. So only the loader finds it: dlsym and
 * the linker do not, and neither does a program that was built for another runtime.
 */
#include "preload/gomp/exports.h"

#include "preload/gomp/binding.h"
#include "preload/jump.h"

static const wp_gomp_gate gates[WP_GOMP_ENTRY_COUNT];

/* clang-format off */
#define WORDS_0(type) type w0
#define WORDS_1(type) type w0
#define WORDS_2(type) WORDS_1(type), type w1
#define WORDS_3(type) WORDS_2(type), type w2
#define WORDS_4(type) WORDS_3(type), type w3
#define WORDS_5(type) WORDS_4(type), type w4
#define WORDS_6(type) WORDS_5(type), type w5
#define WORDS_7(type) WORDS_6(type), type w6
#define WORDS_8(type) WORDS_7(type), type w7
#define WORDS_9(type) WORDS_8(type), type w8
#define WORDS_10(type) WORDS_9(type), type w9
#define WORDS_11(type) WORDS_10(type), type w10
#define WORDS_UP_TO(count, type) WORDS_##count(type)
#define WORDS_EXPANDED(count, type) WORDS_UP_TO(count, type)
/* A jump leaves the rest where they are, on the stack. */
#define WORDS_ANY(type) WORDS_EXPANDED(WP_GOMP_DOACROSS_DEPTH, type)

#define EACH_COPY(X, ...)                                                                          \
    X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__)                        \
    X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__)
/* clang-format on */

/* Not inlined, so that the observed function has nothing on its stack and can jump. */
#define OBSERVE(id, count, source)                                                                 \
    static __attribute__((noinline)) uintptr_t observe_##id(                                       \
        WORDS_##count(uintptr_t), const wp_gomp_runtime *runtime, const void *caller)              \
    {                                                                                              \
        wp_gomp_call call = {runtime, runtime->functions[WP_##id], caller, {WORDS_##count()}};     \
        return wp_gomp_##source(&call);                                                            \
    }

#define OBSERVED(copy, id, count)                                                                  \
    WP_JUMPER_IF(                                                                                  \
        uintptr_t, observed_##copy##_##id, (WORDS_##count(uintptr_t)), (WORDS_##count()),          \
        wp_gomp_steps_aside(WP_##id, &wp_gomp_runtimes[copy]),                                     \
        wp_gomp_runtimes[copy].functions[WP_##id],                                                 \
        observe_##id(WORDS_##count(), &wp_gomp_runtimes[copy], __builtin_return_address(0)))

#define GATE(id, name, version, count, source)                                                     \
    OBSERVE(id, count, source)                                                                     \
    EACH_COPY(OBSERVED, id, count)                                                                 \
    WP_JUMPER(LOCAL, uintptr_t, first_##id, (WORDS_##count(uintptr_t)), (WORDS_##count()),         \
              wp_gomp_resolve(gates, WP_##id, WP_JUMP_CALLER, WP_JUMP_FIRST(w0)))                  \
    static _Atomic(void *) slot_##id = (void *)first_##id;                                         \
    WP_JUMPER(EXPORTED, uintptr_t, wp_gomp_export_##id, (WORDS_##count(uintptr_t)),                \
              (WORDS_##count()), atomic_load_explicit(&slot_##id, memory_order_acquire))           \
    __asm__(".symver wp_gomp_export_" #id "," #name "@" version);

#define CONSTRUCT(name, version, count, source)                                                    \
    GATE(name, name, version, count, source)                                                       \
    __asm__(".globl wp_gomp_export_plain_" #name "\n"                                              \
            ".set wp_gomp_export_plain_" #name ", wp_gomp_export_" #name "\n"                      \
            ".symver wp_gomp_export_plain_" #name "," #name "@OMP_1.0");

#define LOCK(name, source)                                                                         \
    GATE(name, name, "OMP_3.0", 1, source) GATE(OLD_##name, name, "OMP_1.0", 1, source)

WP_GOMP_CONSTRUCTS(CONSTRUCT)
WP_GOMP_LOCKS(LOCK)

#define ADDRESS(copy, id) (void *)observed_##copy##_##id,
#define ROW(id, ...) {(void *)wp_gomp_export_##id, &slot_##id, {EACH_COPY(ADDRESS, id)}},
#define LOCK_ROWS(name, source) ROW(name) ROW(OLD_##name)

static const wp_gomp_gate gates[] = {WP_GOMP_CONSTRUCTS(ROW) WP_GOMP_LOCKS(LOCK_ROWS)};

void wp_gomp_bind_new_modules(const wp_modules *modules, size_t first)
{
    wp_gomp_bind_opened(gates, modules, first);
}
