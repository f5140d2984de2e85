/* All loaded modules, and the order in which the loader searches them for a symbol. */
#pragma once

#include "base/array.h"
#include "code/module.h"

/* In the order of loading. The program is the first. */
typedef struct {
    const wp_loaded_module *first, *end;
    const wp_loaded_module *own; /* the one that this code is in */
    size_t bytes;
    unsigned long long loads, changes; /* so far; the changes also count the unloads */
} wp_modules;

/* The `loads` alone, which need no list. */
unsigned long long wp_count_loads(void);
unsigned long long wp_count_unloads(void);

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

/* From `module` up to `end`. NULL if none does. */
const wp_loaded_module *wp_first_to_define(const wp_loaded_module *module,
                                           const wp_loaded_module *end, const char *name);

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

/*
 * Which of two definitions, each of which may be NULL, the loader gives a caller. The global one
 * wins, unless it was loaded only after the caller had been bound.
 */
const wp_loaded_module *wp_global_or_local(const wp_loaded_module *caller, bool is_lazy,
                                           const wp_loaded_module *global,
                                           const wp_loaded_module *local);
