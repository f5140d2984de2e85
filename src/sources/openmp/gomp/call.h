/*
 * One call of the program's to libgomp. Every argument is a pointer or an integer, so it travels as
 * a machine word; the upper bits of a narrow one mean nothing. A handler forwards the call once.
 */
#pragma once

#include "sources/openmp/gomp_entries.h"
#include "sources/openmp/threads.h"

/* One loaded copy of libgomp. Each has threads and teams of its own. */
struct wp_gomp_runtime {
    int (*thread_number)(void), (*team_size)(void), (*level)(void), (*default_size)(void);
    int (*thread_limit)(void);
    int (*may_cancel)(void); /* NULL before GCC 4.9, as is the next */
    bool (*is_cancelled)(int construct);
    void *functions[WP_GOMP_ENTRY_COUNT];
};

enum { WP_GOMP_MOST_WORDS = 11 };

typedef struct {
    const wp_gomp_runtime *runtime;
    void *function;
    const void *caller; /* a return address */
    uintptr_t words[WP_GOMP_MOST_WORDS];
} wp_gomp_call;

#define WP_GOMP_DECLARE(handler) uintptr_t wp_gomp_##handler(wp_gomp_call *call);
#define WP_GOMP_DECLARE_CONSTRUCT(name, version, count, handler) WP_GOMP_DECLARE(handler)
#define WP_GOMP_DECLARE_LOCK(name, handler) WP_GOMP_DECLARE(handler)
/* NOLINTBEGIN(readability-redundant-declaration): entries share handlers. */
WP_GOMP_CONSTRUCTS(WP_GOMP_DECLARE_CONSTRUCT)
WP_GOMP_LOCKS(WP_GOMP_DECLARE_LOCK)
/* NOLINTEND(readability-redundant-declaration) */

/* Defines a handler that is one expression of its `call`. */
#define WP_GOMP_HANDLER(handler, result)                                                           \
    uintptr_t wp_gomp_##handler(wp_gomp_call *call)                                                \
    {                                                                                              \
        return result;                                                                             \
    }

/* Whether wp_gomp_doacross_wait knows how many arguments to forward. */
bool wp_gomp_follows_doacross(const wp_gomp_runtime *runtime);

/* Says that tasks were left unobserved, since observing them takes stack. */
void wp_gomp_miss_for_stack(void);

/* Whether tasks nested so deeply leave too little of this thread's stack to observe them. */
bool wp_gomp_lacks_stack(unsigned depth);

/* Whether the call has to jump straight to the runtime, with no frame of wattpath's left behind. */
WP_INLINE bool wp_gomp_steps_aside(wp_gomp_entry entry, const wp_gomp_runtime *runtime)
{
    enum { HARMLESS_DEPTH = 16 };
    if (entry == WP_GOMP_doacross_wait || entry == WP_GOMP_doacross_ull_wait)
        return !wp_gomp_follows_doacross(runtime);
    if (entry < WP_GOMP_task || entry > WP_GOMP_taskgroup_end)
        return false;
    const wp_omp_thread *self = wp_omp_this_thread;
    return self && WP_UNLIKELY(self->task->depth > HARMLESS_DEPTH) &&
           wp_gomp_lacks_stack(self->task->depth);
}

/* The runtime ignores words that its function does not take. */
WP_INLINE uintptr_t wp_gomp_forward(const wp_gomp_call *call)
{
    const uintptr_t *word = call->words;
    return ((uintptr_t(*)(uintptr_t, ...))call->function)(word[0], word[1], word[2], word[3],
                                                          word[4], word[5], word[6], word[7],
                                                          word[8], word[9], word[10]);
}

/* For a function that takes one word at most. */
WP_INLINE uintptr_t wp_gomp_forward_word(const wp_gomp_call *call)
{
    return ((uintptr_t(*)(uintptr_t))call->function)(call->words[0]);
}

WP_INLINE bool wp_gomp_is_true(uintptr_t word)
{
    return (uint8_t)word;
}

/* NULL for want of memory, and in a former worker whose record another thread has taken over. */
WP_COLD wp_omp_thread *wp_gomp_meet_thread(void);

WP_INLINE wp_omp_thread *wp_gomp_any_thread(void)
{
    wp_omp_thread *self = wp_omp_this_thread;
    return WP_LIKELY(wp_omp_is_own(self)) ? self : wp_gomp_meet_thread();
}

/*
 * Also NULL while the thread waits in the runtime: the call is then the runtime's own, or comes
 * from code that wattpath did not see start, such as a target task or an ending worker's
 * destructors.
 */
WP_INLINE wp_omp_thread *wp_gomp_thread(void)
{
    wp_omp_thread *self = wp_gomp_any_thread();
    return WP_LIKELY(self && !self->in_runtime) ? self : NULL;
}

/*
 * The thread's implicit task, if the runtime has it in that very team. It has not in a target
 * region, in a region that was not observed, or if the team belongs to another copy of libgomp.
 */
WP_INLINE wp_task *wp_gomp_membership(const wp_omp_thread *self, const wp_gomp_runtime *runtime)
{
    const wp_gomp_member *member = self ? &self->implicit->gomp : NULL;
    return member && member->runtime && member->runtime->level == runtime->level &&
                   member->level == runtime->level()
               ? self->implicit
               : NULL;
}

/* The linker's names for the start of this library and the end of its code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

/* A body that ends in a jump to the runtime leaves wattpath's return address, and not its own. */
WP_INLINE const void *wp_gomp_site(const wp_omp_thread *self, const void *caller)
{
    bool is_ours =
        (uintptr_t)caller - (uintptr_t)__ehdr_start < (uintptr_t)__etext - (uintptr_t)__ehdr_start;
    return WP_UNLIKELY(is_ours) && self->task->code ? (const char *)self->task->code + 1 : caller;
}

WP_INLINE wp_omp_wait wp_gomp_wait(const wp_omp_thread *self, const wp_gomp_call *call,
                                   int construct)
{
    return (wp_omp_wait){wp_gomp_site(self, call->caller), construct};
}
