/* A program, wattpath's forwarders and the functions that they lead to, each in a file of its own.
 */
#pragma once

#include <stdint.h>

/* More than any processor has registers for. */
#define TWELVE(type)                                                                               \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l

typedef int twelve_words(TWELVE(uintptr_t));

typedef struct {
    const void *caller, *frame;
} origin;

/* Where the latest call came from, as its target has seen it, and as the test of who called has. */
extern origin seen_by_target, seen_by_route;

/* Each gives its arguments as the digits of a number in base 3. */
twelve_words target;
int variadic_target(uintptr_t first, ...);

/* It calls `target` as a library calls its own exported function. */
int call_own_target(void);

/* Each way of reaching `target` through the forwarders, up to a null name. */
typedef struct {
    const char *name;
    twelve_words *function;
    int asks_who_calls;
} way;

const way *list_ways(void);

/* The variadic function, as a tool behind wattpath is called. */
int call_variadic_tool(void);

/* Points the symbol `target` at a forwarder, as wattpath does in an MPI's library. */
void divert_target(void);
