/* Copies of a thread's stack, on their way from one thread to the collector. */
#pragma once

#include "code/return_address.h"
#include "format/results/record.h"
#include "sampling/registers.h"

/* Only the part that a stack fills is ever touched. */
enum { WP_COPY_WORDS = 8000, WP_COPIES = 16 };

typedef struct {
    uint64_t registers[WP_REGISTERS];
    uint64_t word_count, words[WP_COPY_WORDS];
} wp_stack_view;

/* False unless the copy holds a word at that address. An unwinder needs only addresses of it. */
static inline bool wp_stack_view_read(const wp_stack_view *stack, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - stack->registers[WP_REGISTER_SP], index = offset / sizeof *word;
    if (index >= stack->word_count || offset % sizeof *word)
        return false;
    *word = wp_without_signature(stack->words[index]);
    return true;
}

typedef struct {
    int64_t time_ns, kind_ns[WP_TIME_KINDS];
    uint64_t tick;
    uint64_t callee; /* the function that was timed, or 0 */
    wp_stack_view stack;
} wp_stack_copy;

typedef struct {
    _Atomic uint64_t made, taken;
    _Atomic int64_t missed_ns; /* in samples that there was no room for */
    wp_stack_copy copies[WP_COPIES];
} wp_stack_copies;

static inline bool wp_stack_copies_have_room(const wp_stack_copies *copies)
{
    return WP_PEEK(copies->made) - atomic_load(&copies->taken) < WP_COPIES;
}

/* To be filled in if there is room, and then counted as made. */
static inline wp_stack_copy *wp_stack_copies_next(wp_stack_copies *copies)
{
    return &copies->copies[WP_PEEK(copies->made) % WP_COPIES];
}
