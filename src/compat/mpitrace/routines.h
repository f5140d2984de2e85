/* The MPI routines that mpitrace knows, in the order of its tables and of a .trc file's ids. */
#pragma once

#include "job/source.h"

enum { WP_ROUTINE_COUNT = 146 };

enum {
    WP_ROUTINE_SIZED = 1 << 0,
    WP_ROUTINE_IO = 1 << 1,
    WP_ROUTINE_FROM_ROOT = 1 << 2,
    WP_ROUTINE_TO_ROOT = 1 << 3,
    WP_ROUTINE_WHOLE = 1 << 4, /* its size is that of all blocks together */
    WP_ROUTINE_ONE_SIDED = 1 << 5,
    WP_ROUTINE_PERSISTENT = 1 << 6
};

typedef struct {
    uint16_t call;
    uint8_t traits;
} wp_routine;

extern const wp_routine wp_routines[WP_ROUTINE_COUNT];

/* The routine of each call, or WP_NONE. MPI_Send_c is MPI_Send. wp_routines_index fills it in. */
extern int16_t wp_routine_of[WP_CALL_COUNT];
void wp_routines_index(void);

/* In any letter case, with or without "MPI_". WP_NONE if there is no such call. */
int wp_call_named(const char *name);

static inline const char *wp_routine_name(int routine)
{
    return wp_calls[wp_routines[routine].call].name;
}

WP_INLINE uint64_t wp_routine_bytes(int routine, const wp_event *event)
{
    unsigned traits = wp_routines[routine].traits;
    if (!(traits & WP_ROUTINE_SIZED))
        return 0;
    return traits & WP_ROUTINE_WHOLE ? event->bytes : event->block_bytes;
}
