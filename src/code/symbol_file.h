/* The functions and source lines of a program or library on disk. One thread at a time. */
#pragma once

#include "base/compiler.h"

typedef struct wp_symbol_file wp_symbol_file;

/* What is not known is empty, or 0. The text lasts until the file's next lookup. */
typedef struct {
    const char *symbol, *name;      /* as the linker has it, and demangled */
    const char *source, *directory; /* a relative source lies under the directory */
    const char *fortran_name;       /* as the source has it, if the compiler has added to that */
    int line;
} wp_symbol;

#define WP_NO_SYMBOL ((wp_symbol){"", "", "", "", ""})

/* What is wanted beyond the symbol and its name. Each may take the debug information. */
typedef enum {
    WP_LOOK_UP_SOURCE = 1 << 0,
    /* The name is of the function that holds the line, even if that was inlined or outlined. */
    WP_LOOK_UP_AUTHOR = 1 << 1,
    WP_LOOK_UP_FORTRAN = 1 << 2,
    WP_LOOK_UP_CALL = WP_LOOK_UP_SOURCE | WP_LOOK_UP_AUTHOR
} wp_lookup;

/*
 * NULL if it cannot be read, or has another build id. Debug information is also looked for in other
 * files: by build id and, if `by_name_too`, under the name that the file gives. That second search
 * may load libraries, and asks the servers in DEBUGINFOD_URLS.
 */
WP_EXPORT wp_symbol_file *wp_symbol_file_open(const char *path, const char *build_id,
                                              bool by_name_too);

/* `address` is as the file has it. False for want of memory. */
WP_EXPORT bool wp_symbol_file_look_up(wp_symbol_file *file, uint64_t address, wp_lookup wanted,
                                      wp_symbol *found);

/* One of the functions that an address is in. A body or a part has the name of its function. */
typedef struct {
    const char *name, *source;
    int line;     /* of the address, or of the call of the next scope */
    bool is_body; /* of an OpenMP construct */
    bool is_part; /* that the compiler has split off */
} wp_scope;

typedef struct {
    const wp_scope *items; /* the outermost first; each other is inlined in the one before */
    size_t count;          /* 0 if nothing is known */
    uint64_t entry;        /* where the symbol of the first begins */
    bool is_nearest;       /* that symbol ends before the address */
} wp_scopes;

/* Made for many addresses. What it finds lasts until the next lookup. False for want of memory. */
bool wp_symbol_file_find_scopes(wp_symbol_file *file, uint64_t address, bool by_symbol_only,
                                wp_scopes *found);

void wp_symbol_file_close(wp_symbol_file *file);
