/* What only the file of a loaded module can tell. NULL also if the file has been replaced since. */
#pragma once

#include "code/module.h"

/* A function that the module need not export, or NULL. */
void *wp_elf_function(const wp_loaded_module *module, const char *name);

/* Where a section of `*size` bytes lies in memory, or NULL. */
void *wp_elf_section(const wp_loaded_module *module, const char *name, size_t *size);
