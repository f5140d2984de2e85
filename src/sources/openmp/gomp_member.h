/* What a team and its threads need to remember on libgomp, which keeps nothing for a tool. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct wp_gomp_runtime wp_gomp_runtime;

/* What the runtime gets in place of a region's data. */
typedef struct {
    uintptr_t reductions; /* the runtime looks for them in the first word */
    void (*body)(void *);
    void *data;
    const wp_gomp_runtime *runtime;
    struct wp_omp_thread **workers; /* by their numbers in the team */
} wp_gomp_region;

/* The integer arguments that travel in registers. */
#if defined(__x86_64__)
#define WP_GOMP_DOACROSS_DEPTH 6
#else
#define WP_GOMP_DOACROSS_DEPTH 8
#endif

/* Part of an implicit task. */
typedef struct {
    const wp_gomp_runtime *runtime; /* NULL if the region is not libgomp's */
    int level;
    bool has_turn;  /* it has begun an ordered section in its present chunk */
    unsigned depth; /* of the present doacross loop */
    uint64_t first_iteration, end_iteration; /* its numbers among all of the region */
    uint64_t counts[WP_GOMP_DOACROSS_DEPTH];
} wp_gomp_member;
