/* Diverts calls between libraries without writing code, on any architecture. */
#pragma once

#include "base/log.h"

/*
 * In each program and library that is loaded now and imports `symbol`, calls of it go to `gate`.
 * After a failure only some of them may.
 */
bool wp_redirect_imports(const char *symbol, void *gate, wp_error *error);

/* Whether a program or library that is loaded now needs it from another. */
bool wp_is_imported(const char *symbol);
