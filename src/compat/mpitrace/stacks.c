#include "compat/mpitrace/stacks.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/scoped.h"
#include "code/addresses.h"
#include "code/backtrace.h"
#include "ledger/unloads.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STACK_LIMIT = 10000, SHOWN_STACKS = 50 };

typedef struct {
    int routine;
    uint64_t calls;
    int64_t time_ns;
} stack_row;

/* Its library may be gone by the time that it is printed. */
typedef struct {
    const void *address;
    const wp_loaded_file *file; /* NULL if it lies in none */
    uint64_t offset;
} stack_frame;

typedef struct {
    stack_frame frames[WP_STACK_DEPTH];
    size_t index; /* in the order of first calls */
    int64_t time_ns;
    WP_ARRAY(stack_row) rows;
} call_stack;

static struct {
    int level, depth;
    wp_map known, files; /* by keys that outlast a library's address */
    wp_map by_addresses;
    uint32_t unloads; /* for which that one holds */
    uint64_t unplaced_calls;
} stacks;

void wp_stacks_start(int level, int depth)
{
    stacks.level = WP_MAX(level, 1);
    stacks.depth = depth;
}

static stack_frame describe(const void *address)
{
    wp_loaded_module module;
    if (!address || !wp_module_at((uintptr_t)address, &module))
        return (stack_frame){address};
    uint64_t key = wp_module_key(&module);
    wp_loaded_file *file = wp_map_get(&stacks.files, key);
    if (!file && (file = wp_map_add_new(&stacks.files, key, sizeof *file)))
        wp_loaded_file_at(address, file);
    return (stack_frame){address, file, (uintptr_t)address - module.base};
}

static WP_COLD call_stack *open_stack(const void *const *frames)
{
    WP_KEEP_ERRNO;
    uint64_t key = WP_HASH_SEED;
    for (int i = 0; i < stacks.depth; i++)
        key = wp_hash_word(key, wp_code_key(frames[i]));
    call_stack *stack = wp_map_get(&stacks.known, key);
    if (stack || stacks.known.count == STACK_LIMIT ||
        !(stack = wp_map_add_new(&stacks.known, key, sizeof *stack)))
        return stack;
    for (int i = 0; i < stacks.depth; i++)
        stack->frames[i] = describe(frames[i]);
    stack->index = stacks.known.count - 1;
    return stack;
}

static call_stack *find_stack(const void *caller)
{
    if (WP_UNLIKELY(stacks.unloads != wp_unloads())) {
        stacks.unloads = wp_unloads();
        wp_map_clear(&stacks.by_addresses, NULL);
    }
    const void *frames[WP_STACK_DEPTH] = {NULL};
    wp_callers(caller, stacks.level - 1, frames, stacks.depth);
    uint64_t key = WP_HASH_SEED;
    for (int i = 0; i < stacks.depth; i++)
        key = wp_hash_word(key, (uintptr_t)frames[i]);
    call_stack *stack = wp_map_get(&stacks.by_addresses, key);
    if (!stack && (stack = open_stack(frames)))
        wp_map_put(&stacks.by_addresses, key, stack);
    return stack;
}

static stack_row *find_row(call_stack *stack, int routine)
{
    for (size_t i = 0; i < stack->rows.count; i++)
        if (stack->rows.items[i].routine == routine)
            return &stack->rows.items[i];
    stack_row *row = WP_ARRAY_ADD(stack->rows);
    if (row)
        row->routine = routine;
    return row;
}

void wp_stacks_add(int routine, const wp_event *event)
{
    call_stack *stack = find_stack(event->caller);
    stack_row *row = stack ? find_row(stack, routine) : NULL;
    if (!row) {
        stacks.unplaced_calls++;
        return;
    }
    row->calls++;
    row->time_ns += event->end_ns - event->begin_ns;
    stack->time_ns += event->end_ns - event->begin_ns;
}

static void release(void *stack)
{
    free(((call_stack *)stack)->rows.items);
    free(stack);
}

void wp_stacks_clear(void)
{
    wp_map_clear(&stacks.by_addresses, NULL);
    wp_map_clear(&stacks.known, release);
    wp_map_clear(&stacks.files, free);
    stacks.unplaced_calls = 0;
}

static void print_frame(FILE *stream, const stack_frame *frame)
{
    if (!frame->file) {
        fputs("  filename is unknown\n", stream);
        return;
    }
    wp_loaded_file file = *frame->file;
    file.address = frame->offset;
    fprintf(stream, "  filename = %s\n", file.path);
    fprintf(stream, "    address = %#18.16" PRIxPTR ",  offset  = %#10.8" PRIx64 "\n",
            (uintptr_t)frame->address, file.address);
    wp_symbol found = wp_name_call(&file);
    if (*found.name)
        fprintf(stream, "    function = %s\n", found.name);
    if (*found.source)
        fprintf(stream, "    source = %s:%d\n", found.source, found.line);
}

static void print_stack(FILE *stream, const call_stack *stack)
{
    fprintf(stream, " \ntime in MPI routines = %.3f sec, call stack index = %zu\ncall stack:\n",
            wp_seconds((double)stack->time_ns), stack->index);
    for (int i = 0; i == 0 || (i < stacks.depth && stack->frames[i].address); i++)
        print_frame(stream, &stack->frames[i]);
    fputs("   MPI Routine                  #calls        time(sec)\n", stream);
    for (size_t i = 0; i < stack->rows.count; i++) {
        const stack_row *row = &stack->rows.items[i];
        fprintf(stream, "   %-22s %12" PRIu64 "    %12.3f\n", wp_routine_name(row->routine),
                row->calls, wp_seconds((double)row->time_ns));
    }
}

static bool precedes(const call_stack *one, const call_stack *other)
{
    return one->time_ns != other->time_ns ? one->time_ns > other->time_ns
                                          : one->index < other->index;
}

/* The stack with the most time after `previous`, which may be NULL. */
static const call_stack *next_stack(const call_stack *previous)
{
    const call_stack *best = NULL;
    size_t cursor = 0;
    for (const call_stack *stack; (stack = wp_map_next(&stacks.known, &cursor));)
        if ((!previous || precedes(previous, stack)) && (!best || precedes(stack, best)))
            best = stack;
    return best;
}

void wp_stacks_print(FILE *stream)
{
    const char *rule = "-----------------------------------------------------------------\n";
    fprintf(stream, "\n%sProfile by call stack, traceback level = %d, number of stacks = %zu\n%s",
            rule, stacks.level, stacks.known.count, rule);
    fputs("Functions and source lines are shown for code that was compiled with -g.\n", stream);
    if (stacks.known.count > SHOWN_STACKS)
        fprintf(stream, "These are the %d stacks with the most time.\n", SHOWN_STACKS);
    if (stacks.unplaced_calls)
        fprintf(stream, "%" PRIu64 " calls from further stacks are missing here.\n",
                stacks.unplaced_calls);
    const call_stack *stack = NULL;
    for (int shown = 0; shown < SHOWN_STACKS && (stack = next_stack(stack)); shown++)
        print_stack(stream, stack);
}
