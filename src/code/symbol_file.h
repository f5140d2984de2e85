/* The functions and source lines of a program or library on disk. One thread at a time. */
#pragma once

#include "base/compiler.h"

typedef struct wp_symbol_file wp_symbol_file;

/* What is not known is empty, or 0. The text lasts until the file's next lookup. */
typedef struct {
    const char *symbol, *name;      /* as the linker has it, and demangled */
    const char *source, *directory; /* a relative source lies under the directory */
    int line;
} wp_symbol;

/*
 * NULL if it cannot be read, or has another build id. Debug information is also looked for in other
 * files: by build id and, if `by_name_too`, under the name that the file gives. That second search
 * may load libraries, and asks the servers in DEBUGINFOD_URLS.
 */
WP_EXPORT wp_symbol_file *wp_symbol_file_open(const char *path, const char *build_id,
                                              bool by_name_too);

/* `address` is as the file has it. False for want of memory. */
WP_EXPORT bool wp_symbol_file_look_up(wp_symbol_file *file, uint64_t address, bool with_source,
                                      wp_symbol *found);

void wp_symbol_file_close(wp_symbol_file *file);
