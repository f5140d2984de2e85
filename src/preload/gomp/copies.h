/* The copies of libgomp that a process has, and which of them are observed. */
#pragma once

#include "code/modules.h"
#include "sources/openmp/gomp_entries.h"

/* How calls reach the module that defines their entry point. */
typedef struct {
    const wp_loaded_module *provider;
    int copy; /* its number among those that are observed, or -1 */
} wp_gomp_route;

/* Only within wp_modules_examine. */
wp_gomp_route wp_gomp_route_to(const wp_modules *modules, const wp_loaded_module *provider);

/* A gate that observes the entry's calls, or else the provider's own function. */
void *wp_gomp_destination(const wp_gomp_route *route, wp_gomp_entry entry);
