/*
 * Processes that wattpath itself talks among, without mpi.h. The program sees none of this
 * traffic. Every member must make the same collective calls in the same order, from one thread.
 */
#pragma once

#include "os/segment.h"

typedef struct wp_group wp_group;

/* Sizes are in bytes. Those of `gather` are below 2 GiB in all. */
typedef struct {
    /* Sleeps while it waits, so that it leaves a shared core to the late ranks. */
    void (*barrier)(const wp_group *group);
    /* From rank 0. */
    void (*broadcast)(const wp_group *group, void *data, size_t size);
    /* To rank 0, in the order of ranks. `all` matters only there. */
    void (*gather)(const wp_group *group, const void *mine, void *all, size_t size);
    /* Leaves the largest of each value with every member. */
    void (*maximum)(const wp_group *group, int64_t *values, size_t count);
    /* Between two members, which must name the same size. A send may wait for its receive. */
    void (*send)(const wp_group *group, const void *data, size_t size, int to);
    void (*receive)(const wp_group *group, void *data, size_t size, int from);
} wp_group_operations;

struct wp_group {
    int rank, size;
    const wp_group_operations *ops;
    const void *handle; /* for the operations */
};

/* The group of a process that has no MPI. */
WP_EXPORT extern const wp_group wp_group_alone;

/*
 * Collective. Every member gets the segment that rank 0 has made, or none does: also if one is not
 * `ready`. The other ranks pass NULL.
 */
WP_EXPORT wp_segment *wp_group_share(const wp_group *group, wp_segment *made, bool ready);

/* Collective. The first member that passes true, or -1. */
int wp_group_first(const wp_group *group, bool is_candidate);
