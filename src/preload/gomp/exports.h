/* The entry points of libgomp that the preloaded library exports. */
#pragma once

#include "sources/openmp/gomp/call.h"

/* Copies of libgomp that can be observed in one process. */
enum { WP_GOMP_COPIES = 8 };
extern wp_gomp_runtime wp_gomp_runtimes[WP_GOMP_COPIES];

typedef struct {
    void *exported;                 /* what the loader binds a module to; a jump through `slot` */
    _Atomic(void *) *slot;          /* at first, a function that asks wp_gomp_resolve */
    void *observed[WP_GOMP_COPIES]; /* each observes the call, and forwards it to that copy */
} wp_gomp_gate;

extern const wp_gomp_gate wp_gomp_gates[WP_GOMP_ENTRY_COUNT];
