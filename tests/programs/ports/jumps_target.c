#include "jumps.h"

#include <stdarg.h>

origin seen_by_target, seen_by_route;

int target(TWELVE(uintptr_t))
{
    seen_by_target = (origin){__builtin_return_address(0), __builtin_dwarf_cfa()};
    const uintptr_t digits[] = {a, b, c, d, e, f, g, h, i, j, k, l};
    uintptr_t number = 0;
    for (int place = 0; place < 12; place++)
        number = 3 * number + digits[place];
    return (int)number;
}

/* On POWER it stores the registers of all arguments that it might have, in its caller's frame. */
int variadic_target(uintptr_t first, ...)
{
    static va_list *volatile escaped;
    va_list rest;
    va_start(rest, first);
    escaped = &rest;
    va_end(*escaped);
    escaped = 0;
    return (int)first;
}

int call_own_target(void)
{
    return target(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2) + 1;
}
