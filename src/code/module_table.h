/*
 * A copy of the loader's list of modules, which can be read without its lock. Before glibc 2.35 the
 * loader offers no such way. A thread that holds the lock may be waiting for the reader, and in a
 * forked child it may be gone.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* As the program starts, and after libraries have come or gone. With a later glibc it does nothing.
 */
void wp_module_table_refresh(void);

/* Gives the base, the path and the headers. False also if the copy cannot tell. Safe in a handler.
 */
bool wp_module_table_find(uintptr_t address, struct dl_phdr_info *module);
