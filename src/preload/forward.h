/*
 * The MPI functions that the preloaded libraries export. Every MPI argument is a pointer or an
 * integer, so passing on machine words suits any MPI. The C forms are single jumps, which leave the
 * program's return address in place for the wrapper.
 */
#pragma once

#include "code/module.h"
#include "preload/jump.h"
#include "preload/routes.h"

typedef uintptr_t wp_word;
typedef _Atomic wp_entry_point wp_call_slot;

/* Each fills the slot and returns its content, which is never NULL. */
wp_entry_point wp_resolve_call(wp_call_slot *slot, wp_call_id call);
wp_entry_point wp_resolve_symbol(wp_call_slot *slot, const char *name);

/* The dummy MPI's function that a call goes to, or NULL. It fills the slot if that is for good. */
wp_entry_point wp_resolve_dummy(wp_call_slot *slot, const char *name);

/*
 * Where a call goes that has come by its PMPI name, or through the MPI's own table of symbols. The
 * first fills the slot if no call by that name will be measured.
 */
wp_entry_point wp_route_profiled(wp_call_slot *slot, wp_call_id call, wp_origin origin);
wp_entry_point wp_route_direct(wp_call_id call, wp_origin origin);

/* The same for a Fortran binding's call by a PMPI name, which is for no tool and no dummy MPI. */
wp_entry_point wp_route_bound(wp_call_id call, wp_entry_point unmeasured);

/* The functions that WP_FORWARD defines for that table, and for the step to a tool behind this. */
extern const wp_entry_point wp_direct_entries[WP_CALL_COUNT], wp_onward_entries[WP_CALL_COUNT];

bool wp_has_backend_for(const wp_loaded_module *mpi);

/* False, with nothing to close, inside the binding of the same call. */
bool wp_binding_open(wp_binding *outer, wp_call_id call, const void *caller);
void wp_binding_close(const wp_binding *outer);

/* In the target of the jumper that the caller has reached. */
#define WP_ORIGIN ((wp_origin){WP_JUMP_CALLER, WP_JUMP_FRAME})

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters are lists in brackets already. */
/* Defines `slot`, which starts out as a function that replaces itself on first use. */
#define WP_LAZY_SLOT(slot, resolve, what, parameters, arguments)                                   \
    static wp_call_slot slot;                                                                      \
    WP_JUMPER(LOCAL, int, first_##slot, parameters, arguments, resolve(&slot, what))               \
    static wp_call_slot slot = (wp_entry_point)first_##slot;

#define WP_SLOT(slot) atomic_load_explicit(&(slot), memory_order_acquire)

#define WP_ROUTE_PROFILED(slot, call) wp_route_profiled(slot, call, WP_ORIGIN)

#define WP_FORWARD(name, plain, parameters, arguments)                                             \
    WP_LAZY_SLOT(wrapped_##name, wp_resolve_call, WP_##name, parameters, arguments)                \
    WP_LAZY_SLOT(real_##name, WP_ROUTE_PROFILED, WP_##name, parameters, arguments)                 \
    WP_JUMPER(LOCAL, int, direct_##name, parameters, arguments,                                    \
              wp_route_direct(WP_##name, WP_ORIGIN))                                               \
    static int onward_##name parameters                                                            \
    {                                                                                              \
        wp_onward_step step = wp_onward_begin(WP_##name);                                          \
        int error = WP_CALL_AS(int, step.function, parameters, arguments);                         \
        wp_onward_end(step.outer_frame);                                                           \
        return error;                                                                              \
    }                                                                                              \
    WP_JUMPER(LOCAL, int, bound_##name, parameters, arguments,                                     \
              wp_route_bound(WP_##name, WP_SLOT(real_##name)))                                     \
    WP_JUMPER(EXPORTED, int, name, parameters, arguments, WP_SLOT(wrapped_##name))                 \
    WP_JUMPER(EXPORTED, int, P##name, parameters, arguments,                                       \
              wp_binding_awaits(WP_##plain) ? (wp_entry_point)bound_##name : WP_SLOT(real_##name))

#define WP_FORWARD_FORTRAN(name, plain, parameters, arguments)                                     \
    WP_EXPORT void name parameters                                                                 \
    {                                                                                              \
        static wp_call_slot slot, dummy_slot;                                                      \
        wp_entry_point binding = WP_SLOT(slot);                                                    \
        if (WP_UNLIKELY(!binding)) {                                                               \
            wp_entry_point dummy = WP_SLOT(dummy_slot);                                            \
            if (dummy || (dummy = wp_resolve_dummy(&dummy_slot, #name))) {                         \
                ((void(*) parameters)dummy) arguments;                                             \
                return;                                                                            \
            }                                                                                      \
            binding = wp_resolve_symbol(&slot, #name);                                             \
        }                                                                                          \
        wp_binding outer;                                                                          \
        bool opened = wp_binding_open(&outer, WP_##plain, __builtin_return_address(0));            \
        ((void(*) parameters)binding) arguments;                                                   \
        if (opened)                                                                                \
            wp_binding_close(&outer);                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* This copy has loaded a back end, and so is the one that measures. */
extern _Atomic(const wp_backend *) wp_loaded_backend;

WP_INLINE bool wp_binding_awaits(wp_call_id call)
{
    return wp_open_binding.caller && wp_open_binding.call == call && WP_PEEK(wp_loaded_backend);
}
