/* Diverts calls between libraries without writing code, on any architecture. */
#pragma once

#include "base/log.h"
#include "code/module.h"

/*
 * In each program and library that is loaded now and imports `symbol`, calls of it go to `gate`.
 * After a failure only some of them may.
 */
bool wp_redirect_imports(const char *symbol, void *gate, wp_error *error);

/*
 * Asks `gate_of` about each function that the module exports. Unless it gives NULL, later look-ups
 * in the module find that gate instead. Nothing changes if the system forbids it. One thread at a
 * time.
 */
typedef void *wp_gate_finder(const char *name, void *function, void *context);
void wp_redirect_definitions(const wp_loaded_module *module, wp_gate_finder *gate_of,
                             void *context);

/* Whether a program or library that is loaded now needs it from another. */
bool wp_is_imported(const char *symbol);
