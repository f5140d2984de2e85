/*
 * A program or library as it lies in this process's memory: its segments, notes and dynamic tables.
 *
 * This is the one reader of ELF that is written by hand; files go through libelf and libdw, in
 * symbols/. The preloaded libraries may bring the program no further library, and they read modules
 * before malloc has started, in signal handlers, and under the loader's lock. So nothing here
 * allocates and, unlike dlopen and dlsym, nothing runs a constructor or waits for one.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid until it is unloaded. */
typedef struct {
    uintptr_t base;   /* what the loader has added to the file's addresses */
    const char *path; /* as the loader has it; empty for the program */
    const ElfW(Phdr) * headers;
    size_t header_count;
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * symbols;
    const char *names;
} wp_loaded_module;

/* Whether `matches` accepts one, in the order of loading. None comes or goes meanwhile. */
typedef bool wp_module_matcher(const wp_loaded_module *module, void *context);
bool wp_find_module(wp_module_matcher *matches, void *context);

/* It may take the loader's lock, so the caller may hold no lock that a hook could wait for. */
bool wp_module_at(uintptr_t address, wp_loaded_module *module);

/* Whether the address is in the C library, which has empty hooks for programs without a tool. */
bool wp_is_in_c_library(const void *address);

bool wp_module_holds(const wp_loaded_module *module, const void *address);

/* The PF_* flags of the segment that holds all of these bytes, or 0. */
unsigned wp_module_access(const wp_loaded_module *module, uintptr_t address, size_t size);

/* False unless the module holds all of it. */
bool wp_module_read(const wp_loaded_module *module, uintptr_t address, void *data, size_t size);

/* The code stays executable meanwhile. One thread at a time. False, with errno, if forbidden. */
bool wp_module_write_code(const wp_loaded_module *module, uintptr_t address, const void *data,
                          size_t size);

/* In hexadecimal; empty if it has none. */
enum { WP_BUILD_ID_SIZE = 65 };
void wp_module_build_id(const wp_loaded_module *module, char id[WP_BUILD_ID_SIZE]);

/* Its own definition of a symbol, or NULL. */
void *wp_module_symbol(const wp_loaded_module *module, const char *name);

/* The same for a reference with a version, which a definition without any also satisfies. */
void *wp_module_versioned_symbol(const wp_loaded_module *module, const char *name,
                                 const char *version);

/* The number of entries in `symbols`. */
uint32_t wp_module_symbol_count(const wp_loaded_module *module);

/* Whether it is one of wattpath's preloaded libraries. False for NULL. */
bool wp_module_is_wattpath(const wp_loaded_module *module);

/* Whether it has the loader look a symbol up, even one that it defines. */
bool wp_module_imports(const wp_loaded_module *module, const char *name);

/* Whether a string among its constants ends with the text. It may read them all. */
bool wp_module_has_text(const wp_loaded_module *module, const char *text);

/* Whether it defines or imports a symbol that begins so, in either letter case. */
bool wp_module_mentions(const wp_loaded_module *module, const char *prefix);

/* The name of the library that it depends on in that position, or NULL after the last. */
const char *wp_module_dependency(const wp_loaded_module *module, size_t position);

/* Whether the loader would take this module for a dependency of that name. */
bool wp_module_is_named(const wp_loaded_module *module, const char *name);

/* Whether it names the library as one of its own dependencies. */
bool wp_module_depends_on(const wp_loaded_module *module, const wp_loaded_module *library);

/* A word that the loader fills with the address of a symbol. */
typedef struct {
    const char *name;
    void **slot;
    bool is_optional; /* the loader leaves it null if no module defines the symbol */
    /* How far the walk has come. */
    size_t tables_begun;
    const ElfW(Rela) * next, *end;
} wp_import;

/* Steps through them; start with all zeros. */
bool wp_module_next_import(const wp_loaded_module *module, wp_import *import);

/*
 * Fills such a word, even if the loader has made it read-only. A word in code is left alone. One
 * thread at a time. False, with errno, if that is forbidden or the module is still being loaded.
 */
bool wp_module_bind(const wp_loaded_module *module, void **slot, void *address);
