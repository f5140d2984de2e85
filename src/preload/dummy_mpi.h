/*
 * A dummy MPI is a serial library's own set of MPI functions, as in the sequential MUMPS. Its
 * handles and constants are not those of any MPI, so no call that is meant for it may be measured.
 */
#pragma once

#include "code/module.h"

/* Whether the name is that of a function of MPI's, in C or in Fortran. */
bool wp_is_mpi_symbol(const char *name);

bool wp_is_dummy_mpi(const wp_loaded_module *module);

/* Whether the address lies in one. */
bool wp_is_in_dummy_mpi(const void *address);

/*
 * As wp_next_symbol, for an MPI function. Where a real MPI and a dummy both define it, this is the
 * one for the real MPI's callers: the dummy's own are bound straight to it (dummy_callers.c).
 */
void *wp_next_mpi_symbol(const char *name);
