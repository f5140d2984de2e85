#include "model/rank_tree.h"

#include "base/compiler.h"

/* One tree, over `count` items of which item i is rank first + i * stride. */
static void add_level(wp_tree_place *place, int64_t item, int64_t count, int64_t first,
                      int64_t stride)
{
    int64_t span = 1;
    for (; span < count && item % (span * WP_TREE_RADIX) == 0; span *= WP_TREE_RADIX)
        for (int64_t i = 1; i < WP_TREE_RADIX && item + i * span < count; i++)
            place->children[place->child_count++] = (int)(first + (item + i * span) * stride);
    if (item) {
        place->parent = (int)(first + (item - item % (span * WP_TREE_RADIX)) * stride);
        place->end = (int)WP_MIN(place->end, first + WP_MIN(item + span, count) * stride);
    }
}

void wp_tree_find_place(wp_tree_place *place, int rank, int size, int block)
{
    place->parent = -1;
    place->end = size;
    place->child_count = 0;
    int first = rank - rank % block;
    add_level(place, rank - first, WP_MIN(block, size - first), first, 1);
    if (rank == first)
        add_level(place, rank / block, ((int64_t)size + block - 1) / block, 0, block);
}
