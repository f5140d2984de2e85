/* The real forwarders of two calls. What they ask the rest of wattpath is answered here. */
#include "code/imports.h"
#include "preload/forward.h"

#pragma GCC visibility push(default)
#include "jumps.h"
#pragma GCC visibility pop

#include <string.h>

WP_THREAD_LOCAL wp_binding wp_open_binding;
_Atomic(const wp_backend *) wp_loaded_backend;

/* The compiler must not know what these are. */
static volatile wp_entry_point real_target = (wp_entry_point)target;
static volatile wp_entry_point tool = (wp_entry_point)variadic_target;

wp_entry_point wp_resolve_call(wp_call_slot *slot, wp_call_id call)
{
    (void)call;
    atomic_store(slot, real_target);
    return real_target;
}

wp_entry_point wp_route_direct(wp_call_id call, wp_origin from)
{
    (void)call;
    seen_by_route = (origin){from.caller, from.frame};
    return real_target;
}

wp_entry_point wp_route_profiled(wp_call_slot *slot, wp_call_id call, wp_origin from)
{
    (void)slot;
    return wp_route_direct(call, from);
}

wp_entry_point wp_route_bound(wp_call_id call, wp_entry_point unmeasured)
{
    (void)call, (void)unmeasured;
    return real_target;
}

wp_onward_step wp_onward_begin(wp_call_id call)
{
    return (wp_onward_step){call == WP_MPI_Pcontrol ? tool : real_target};
}

void wp_onward_end(const void *outer_frame)
{
    (void)outer_frame;
}

WP_FORWARD(MPI_Sendrecv, MPI_Sendrecv, (TWELVE(wp_word)), (TWELVE()))
WP_FORWARD(MPI_Pcontrol, MPI_Pcontrol, (wp_word level), (level))

/* Like GOMP_doacross_wait, it names only the arguments that may be in registers. */
#define EIGHT(type) type a, type b, type c, type d, type e, type f, type g, type h
WP_JUMPER_IF(int, shorter, (EIGHT(wp_word)), (EIGHT()), WP_JUMP_FIRST(a), real_target, -1)

const way *list_ways(void)
{
    static const way ways[] = {{"the first call", MPI_Sendrecv},
                               {"a later call", MPI_Sendrecv},
                               {"the PMPI name", PMPI_Sendrecv, true},
                               {"the MPI's own symbol", direct_MPI_Sendrecv, true},
                               {"a Fortran binding", bound_MPI_Sendrecv},
                               {"more arguments", (twelve_words *)(wp_entry_point)shorter},
                               {NULL}};
    return ways;
}

int call_variadic_tool(void)
{
    int (*volatile onward)(wp_word) = onward_MPI_Pcontrol;
    return onward(2);
}

static void *gate_of(const char *name, void *function, void *context)
{
    (void)function, (void)context;
    return strcmp(name, "target") == 0 ? (void *)direct_MPI_Sendrecv : NULL;
}

void divert_target(void)
{
    wp_loaded_module module;
    if (wp_module_at((uintptr_t)real_target, &module))
        wp_redirect_definitions(&module, gate_of, NULL);
}

/* The tables of the real library refer to these. */
WP_EXPORT const wp_entry_point unused_entries[] = {(wp_entry_point)direct_MPI_Pcontrol,
                                                   (wp_entry_point)onward_MPI_Sendrecv};
