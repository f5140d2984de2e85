/* Prints, for each way through the forwarders, what is not as it is in a plain call. */
#include "jumps.h"

#include <stdio.h>

static __attribute__((noinline)) void try_way(const way *tried)
{
    static origin plain;
    static int plain_result;
    seen_by_target = seen_by_route = (origin){0};
    int result = tried->function(1, 2, 0, 2, 1, 1, 0, 2, 2, 1, 2, 1);
    if (!plain.caller) {
        plain = seen_by_target;
        plain_result = result;
    }
    origin routed = tried->asks_who_calls ? seen_by_route : plain;
    printf("%s:%s%s%s%s\n", tried->name, result == plain_result ? "" : " arguments",
           seen_by_target.caller == plain.caller ? "" : " site",
           seen_by_target.frame == plain.frame ? "" : " stack",
           routed.caller == plain.caller && routed.frame == plain.frame ? "" : " origin");
}

int main(void)
{
    try_way(&(way){"a plain call", target});
    for (const way *each = list_ways(); each->name; each++)
        try_way(each);
    printf("a variadic tool:%s\n", call_variadic_tool() == 2 ? "" : " arguments");
    divert_target();
    seen_by_route = (origin){0};
    int result = call_own_target();
    printf("the MPI's own call:%s%s\n", result == 6 ? "" : " arguments",
           seen_by_route.caller ? "" : " origin");
    return 0;
}
