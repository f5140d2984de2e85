#include "os/stack.h"

#include "base/compiler.h"
#include "base/pages.h"

#include <errno.h>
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
    volatile bool has_run;
} visit;

static WP_THREAD_LOCAL visit *present;

static WP_THREAD_LOCAL struct {
    bool is_asked;
    void *bottom;
    size_t size;
} own;

size_t wp_stack_size(void)
{
    int saved_errno = errno;
    pthread_attr_t attributes;
    if (!own.is_asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &own.bottom, &own.size);
        pthread_attr_destroy(&attributes);
    }
    own.is_asked = true;
    errno = saved_errno;
    return own.size;
}

size_t wp_stack_left(void)
{
    size_t size = wp_stack_size();
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)own.bottom;
    return left <= size ? left : 0;
}

size_t wp_stack_above(uintptr_t address)
{
    /* A stack without a limit is said to reach down to the heap, which has grown since. */
    const size_t most_bytes = (size_t)64 << 30;
    size_t above = (uintptr_t)own.bottom + own.size - address;
    return above <= WP_MIN(own.size, most_bytes) ? above : 0;
}

static void run_present(void)
{
    present->function(present->argument);
    present->has_run = true;
}

void wp_run_with_stack(void (*function)(void *), void *argument)
{
    char *volatile stack =
        present || wp_stack_left() >= STACK_BYTES ? NULL : wp_pages_take(STACK_BYTES);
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
    /* With swapcontext, a program's AddressSanitizer would print a warning. */
    getcontext(&present->outer);
    if (!present->has_run)
        setcontext(&present->inner);
    present = NULL;
    wp_pages_give_back(stack, STACK_BYTES);
}
