/* Asks the code that reads stacks about calls whose nesting is known. */
#include "sampling/stack_copies.h"
#include "sources/functions/unwinding.h"

#include <stdio.h>

#define APART static __attribute__((noinline))
#define ENTER(question) hook(__builtin_return_address(0), question)

static void answer(const char *question, bool is_true)
{
    printf("%s: %s\n", question, is_true ? "yes" : "no");
}

/* Without a question, the call becomes the open one. It never ends, as after a longjmp. */
APART void hook(const void *call_site, const char *question)
{
    static wp_function_tally tally;
    static wp_frame open = {&tally};
    wp_hook_call call = WP_THIS_HOOK_CALL(NULL, call_site);
    if (question) {
        answer(question, wp_is_plainly_within(&open, &call));
        return;
    }
    open.call_site = call.call_site;
    open.back = call.back;
    open.stack = call.stack;
    WP_IF_ARM(open.frame_pointer = call.frame_pointer;)
}

APART void with_large_frame(const char *question)
{
    volatile char room[128] = {0};
    ENTER(question);
    room[1] = room[0];
}

APART void left(void)
{
    ENTER(NULL);
    with_large_frame("a callee is within its caller");
    __asm__ volatile("");
}

APART void look_for(const void *return_address)
{
    enum { WORDS = 16 };
    static wp_stack_view copy = {.word_count = WORDS};
    const volatile uint64_t *stack = __builtin_dwarf_cfa();
    copy.registers[WP_REGISTER_SP] = (uintptr_t)stack;
    bool is_found = false;
    for (int i = 0; i < WORDS; i++) {
        uint64_t word;
        copy.words[i] = stack[i];
        is_found |= wp_stack_view_read(&copy, (uintptr_t)&stack[i], &word) &&
                    word == (uintptr_t)return_address;
    }
    answer("a copy of the stack holds the return address", is_found);
}

APART void sampled(void)
{
    look_for(__builtin_return_address(0));
    __asm__ volatile("");
}

int main(void)
{
    sampled();
    left();
    with_large_frame("a later call is within one that was left");
    return 0;
}
