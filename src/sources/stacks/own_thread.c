#include "sources/stacks/own_thread.h"

#include "os/stack.h"

WP_THREAD_LOCAL wp_own_thread wp_this_sampled;

/* A sanitizer in the program would object to memcpy, for the red zones on the stack. */
static __attribute__((no_sanitize("address"))) void copy_words(wp_stack_view *copy)
{
    uintptr_t top = copy->registers[WP_REGISTER_SP];
    const volatile uint64_t *words = (const void *)top;
    copy->word_count = WP_MIN(wp_stack_above(top) / sizeof *words, WP_COPY_WORDS);
    for (size_t i = 0; i < copy->word_count; i++)
        copy->words[i] = words[i];
}

void wp_copy_stack(const ucontext_t *context, const void *callee,
                   const int64_t kind_ns[WP_TIME_KINDS])
{
    wp_own_thread *own = &wp_this_sampled;
    wp_sampled_thread *shared = own->shared;
    bool was_copying = own->is_copying;
    own->is_copying = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (was_copying || !wp_stack_copies_have_room(&shared->own)) {
        for (int kind = 0; kind < WP_TIME_KINDS; kind++)
            shared->own.missed_ns += kind_ns[kind];
    } else {
        wp_stack_copy *copy = wp_stack_copies_next(&shared->own);
        copy->time_ns = wp_monotonic_ns();
        for (int kind = 0; kind < WP_TIME_KINDS; kind++)
            copy->kind_ns[kind] = kind_ns[kind];
        copy->tick = WP_PEEK(shared->log.open);
        copy->callee = (uintptr_t)callee;
        for (int i = 0; i < WP_REGISTERS; i++)
            copy->stack.registers[i] = wp_register_in_context(context, i);
        copy_words(&copy->stack);
        shared->own.made++;
        wp_ticks_expect();
    }
    atomic_signal_fence(memory_order_seq_cst);
    own->is_copying = was_copying;
}
