/*
 * The dynamic tables of a loaded program or library. Unlike dlopen and dlsym, reading them runs no
 * constructor and waits for none, so it is safe while the loader is at work.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid until it is unloaded. */
typedef struct {
    uintptr_t base;
    const char *path; /* as the loader has it; empty for the program */
    const ElfW(Phdr) * parts;
    size_t part_count;
    const ElfW(Dyn) * dynamic;
    const ElfW(Sym) * symbols;
    const char *names;
} wp_loaded_module;

wp_loaded_module wp_module_of(const struct dl_phdr_info *object);

bool wp_module_holds(const wp_loaded_module *module, const void *address);

/* Its own definition of a symbol, or NULL. */
void *wp_module_symbol(const wp_loaded_module *module, const char *name);

/* The same for a reference with a version, which a definition without any also satisfies. */
void *wp_module_versioned_symbol(const wp_loaded_module *module, const char *name,
                                 const char *version);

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

/* Visits each word that the loader fills with the address of a symbol. */
typedef void wp_import_visitor(const char *name, void **slot, void *context);
void wp_module_visit_imports(const wp_loaded_module *module, wp_import_visitor *visit,
                             void *context);

/* Only those that it leaves null if no module defines the symbol. */
void wp_module_visit_weak_imports(const wp_loaded_module *module, wp_import_visitor *visit,
                                  void *context);

/*
 * Fills such a word, even if the loader has made it read-only. A word in code is left alone. One
 * thread at a time. False, with errno, if that is forbidden or the module is still being loaded.
 */
bool wp_module_bind(const wp_loaded_module *module, void **slot, void *address);
