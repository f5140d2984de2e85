/*
 * The MPI whose table of symbols leads to wattpath, and what that table held before. A look-up that
 * starts at the MPI, as with RTLD_DEEPBIND or dlsym on its handle, would otherwise pass wattpath
 * by.
 */
#pragma once

#include "base/log.h"
#include "code/modules.h"
#include "sources/mpi/interface/backend.h"

/* Both are NULL for a call that is not diverted. */
typedef struct {
    _Atomic(void *) gate, function;
} wp_diverted_call;

extern wp_diverted_call wp_diverted[WP_CALL_COUNT];

/* What the MPI's table held where it now holds this address; any other address as it is. */
void *wp_undiverted(void *address);

/* The first MPI library that is loaded, or NULL. */
const wp_loaded_module *wp_find_mpi(const wp_modules *modules);

/* A library that was opened, or is not the first of wattpath's, does not measure MPI. */
bool wp_is_in_charge_of_mpi(const wp_modules *modules);

/* Whether it is an MPI library or a component of Open MPI. Bindings for a language are not. */
bool wp_is_mpis_own(const wp_loaded_module *module);

/* The call that a name in C stands for, with or without the P; WP_CALL_COUNT if none. */
wp_call_id wp_call_of_symbol(const char *name);

/* Tools and libraries ask these for themselves, and they never wait. */
static inline bool wp_is_query(wp_call_id call)
{
    return call == WP_MPI_Comm_rank || call == WP_MPI_Comm_size;
}

/* The first module before this library that wraps a call; NULL if none does. */
const wp_loaded_module *wp_tool_in_front(const wp_modules *modules);

/* A module's name in a note. */
wp_error wp_name_of_module(const wp_loaded_module *module);
