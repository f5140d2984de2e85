/* The MPI calls that wattpath knows. Their numbers are the same for every MPI of one build. */
#pragma once

#include "generated/call_ids.h"

#include <stdint.h>

enum {
    /* The library may make MPI calls of its own inside it, which are not the program's. */
    WP_TRAIT_LAYERED = 1 << 0,
    /* It makes ranks wait for each other in a way that the critical path does not follow. */
    WP_TRAIT_UNMODELLED = 1 << 1,
    WP_TRAIT_COLLECTIVE = 1 << 2
};

typedef struct {
    const char *name;
    uint8_t traits;
    uint16_t plain; /* MPI_Send for MPI_Send_c; otherwise the call itself */
} wp_call_info;

extern const wp_call_info wp_calls[WP_CALL_COUNT];
