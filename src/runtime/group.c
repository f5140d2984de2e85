#include "runtime/group.h"

#include <string.h>

static void barrier(const wp_group *group)
{
    (void)group;
}

static void broadcast(const wp_group *group, void *data, size_t size)
{
    (void)group, (void)data, (void)size;
}

static void gather(const wp_group *group, const void *mine, void *all, size_t size)
{
    (void)group;
    memcpy(all, mine, size);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the interface fixes the type. */
static void maximum(const wp_group *group, int64_t *values, size_t count)
{
    (void)group, (void)values, (void)count;
}

/* There is no other member to send to. */
static const wp_group_operations alone = {barrier, broadcast, gather, maximum, NULL, NULL};

const wp_group wp_group_alone = {.rank = 0, .size = 1, .ops = &alone};
