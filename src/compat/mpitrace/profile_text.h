/* The text of mpi_profile.JOB.RANK. Scripts read its labels and columns, so they are mpitrace's. */
#pragma once

#include "compat/mpitrace/span.h"
#include "compat/mpitrace/tallies.h"

#include <stdio.h>

typedef struct {
    char text[64];
} wp_host_name;

/* Without its domain. */
wp_host_name wp_short_host_name(const char *name);

/* One rank's line in the table of all ranks. */
typedef struct {
    int64_t communication_ns, io_ns;
    wp_usage usage;
    double memory_mib;
    int32_t rank, cpu;
    wp_host_name host;
} wp_rank_line;

/* The ranks with the least, median and most time in MPI, or WP_NONE. */
typedef struct {
    int32_t least, median, most;
} wp_rank_order;

typedef struct {
    const wp_profile_tallies *tallies;
    const wp_profile_span *span;
    const char *bounds; /* completes "Times from " */
    int ranks;
    bool by_communicator, by_stack, has_barriers;
    wp_rank_line own;
    wp_rank_order order;
    const wp_rank_line *lines; /* of all ranks, on rank 0 at the end; otherwise NULL */
} wp_profile_page;

/* `page` is a wp_profile_page. */
void wp_profile_print(FILE *stream, const void *page);
