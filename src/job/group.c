#include "job/group.h"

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

wp_segment *wp_group_share(const wp_group *group, wp_segment *made, bool ready)
{
    wp_segment_name name = made ? made->name : (wp_segment_name){.id = -1};
    group->ops->broadcast(group, &name, sizeof name);
    wp_segment *segment = made || name.id < 0 ? made : wp_segment_attach(name);
    if (wp_group_first(group, !segment || !ready) < 0)
        return segment;
    wp_segment_detach(segment);
    return NULL;
}

int wp_group_first(const wp_group *group, bool is_candidate)
{
    int64_t from_end = is_candidate ? group->size - group->rank : 0;
    group->ops->maximum(group, &from_end, 1);
    return from_end ? group->size - (int)from_end : -1;
}
