/* All loaded modules, and the order in which the loader searches them for a symbol. */
#pragma once

#include "base/array.h"
#include "code/module.h"

/* In the order of loading. The program is the first. */
typedef struct {
    const wp_loaded_module *first, *end;
    unsigned long long changes; /* counts the loads and the unloads */
    size_t bytes;
} wp_modules;

/* Only while the loader changes nothing, as within dlopen. False for want of memory. */
bool wp_modules_list(wp_modules *modules);
void wp_modules_release(const wp_modules *modules);

/*
 * No module comes or goes during the call, and no other thread is within one. `examine` must not
 * call dlopen, dlsym or dladdr, nor wait for a thread that might. False for want of memory.
 */
bool wp_modules_examine(void (*examine)(const wp_modules *modules, void *context), void *context);

/* NULL if no module holds the address. */
const wp_loaded_module *wp_modules_at(const wp_modules *modules, const void *address);

/* The first definition in the modules that follow one, or NULL. */
void *wp_modules_symbol_after(const wp_modules *modules, const wp_loaded_module *module,
                              const char *name);

/* One past those that were loaded with the program. They begin every module's search. */
const wp_loaded_module *wp_modules_end_of_start(const wp_modules *modules);

/*
 * Where a module's search goes on after the global scope: to the module whose opening brought it
 * in, and that one's dependencies, breadth first. Set the first two members, and release it
 * afterwards.
 */
typedef struct {
    const wp_modules *modules;
    const wp_loaded_module *caller;
    WP_ARRAY(const wp_loaded_module *) order; /* filled when it is first needed */
} wp_local_scope;

/* The first module that defines the name, or NULL. */
const wp_loaded_module *wp_local_scope_find(wp_local_scope *scope, const char *name);
void wp_local_scope_release(wp_local_scope *scope);
