#include "base/stack.h"

#include "base/compiler.h"
#include "base/pages.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 512 << 10 };

/* At the top of the new stack. */
typedef struct {
    ucontext_t outer, inner;
    void (*function)(void *);
    void *argument;
} visit;

static WP_THREAD_LOCAL visit *present;

/* A coroutine's stack is not the thread's, and is taken to be small. */
static bool has_room(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return true;
    void *bottom;
    size_t size;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left >= STACK_BYTES && left <= size;
}

static void run_present(void)
{
    present->function(present->argument);
}

void wp_run_with_stack(void (*function)(void *), void *argument)
{
    char *stack = present || has_room() ? NULL : wp_pages_take(STACK_BYTES);
    if (!stack) {
        function(argument);
        return;
    }
    mprotect(stack, (size_t)getpagesize(), PROT_NONE);
    present = (visit *)(stack + STACK_BYTES) - 1;
    present->function = function;
    present->argument = argument;
    getcontext(&present->inner);
    present->inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - sizeof(visit)};
    present->inner.uc_link = &present->outer;
    makecontext(&present->inner, run_present, 0);
    swapcontext(&present->outer, &present->inner);
    present = NULL;
    wp_pages_give_back(stack, STACK_BYTES);
}
