/* The call stack of this thread, and the names of its addresses. */
#pragma once

#include "base/log.h"
#include "code/loaded.h"
#include "code/symbol_file.h"

/* Loads the unwinder. Without it, every backtrace is empty. */
bool wp_backtrace_open(wp_error *error);

/* Stores return addresses, innermost first, and gives their number. */
int wp_backtrace(const void **frames, int limit);

/*
 * libunwind remembers the size of each frame by its address, and cannot be made to forget. So this
 * changes to the compiler's unwinder, which is slower and remembers nothing.
 */
void wp_backtrace_after_unload(void);

/* `count` return addresses, from `skip` levels above the frame `caller`. The rest are NULL. */
void wp_callers(const void *caller, int skip, const void **frames, int count);

/* Loads libdw. Without it, no address has a name. */
bool wp_naming_open(wp_error *error);

/* Names an address of a file, as the file has it. The text lasts until this thread's next call. */
wp_symbol wp_name_address(const char *path, const char *build_id, uint64_t address,
                          wp_lookup wanted);

/* The same, with its source line, for the call that returns to an address. */
wp_symbol wp_name_call(const wp_loaded_file *back);

/* Whether the file is one of wattpath's libraries. */
bool wp_is_own_file(const wp_loaded_file *file);
