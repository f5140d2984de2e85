/* The copies of libgomp that a process has, and which of them are observed. */
#pragma once

#include "code/modules.h"
#include "sources/openmp/gomp/call.h"

/* Copies of libgomp that can be observed in one process. Hidden, so that a gate needs no GOT. */
enum { WP_GOMP_COPIES = 8 };
extern __attribute__((visibility("hidden"))) wp_gomp_runtime wp_gomp_runtimes[WP_GOMP_COPIES];

/* wattpath's functions for one entry point. */
typedef struct {
    void *exported;                 /* what the loader binds a module to; a jump through `slot` */
    _Atomic(void *) *slot;          /* at first, a function that asks wp_gomp_resolve */
    void *observed[WP_GOMP_COPIES]; /* each observes the call, and forwards it to that copy */
} wp_gomp_gate;

/*
 * The number of the observed copy behind a module that defines entry points, or -1 if calls go
 * straight to that module. Only within wp_modules_examine.
 */
int wp_gomp_copy_of(const wp_modules *modules, const wp_loaded_module *provider);
