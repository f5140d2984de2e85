#include "os/rank_segments.h"

#include "base/array.h"
#include "os/usage.h"

#include <stdlib.h>

typedef WP_ARRAY(const wp_segment *) segment_list;

static segment_list attached;

wp_segment *wp_rank_segment_attach(wp_segment_name name)
{
    wp_segment *segment = wp_segment_attach(name);
    /* One that cannot be listed only makes the first rank look larger. */
    const wp_segment **entry = segment ? WP_ARRAY_ADD(attached) : NULL;
    if (entry)
        *entry = segment;
    return segment;
}

void wp_rank_segment_detach(wp_segment *segment)
{
    for (size_t i = 0; i < attached.count; i++)
        if (attached.items[i] == segment)
            attached.items[i] = attached.items[--attached.count];
    if (!attached.count) {
        free(attached.items);
        attached = (segment_list){0};
    }
    wp_segment_detach(segment);
}

int64_t wp_rank_segments_resident_bytes(void)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < attached.count; i++) {
        const wp_segment *segment = attached.items[i];
        bytes += wp_resident_bytes(segment, WP_MIN(atomic_load(&segment->used), segment->size));
    }
    return bytes;
}
