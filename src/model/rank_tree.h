/*
 * A tree over the ranks of a communicator, with rank 0 on top. Each rank heads a run of consecutive
 * ranks. Where ranks lie on their nodes in blocks, only the first of a block has edges out of it.
 */
#pragma once

enum {
    WP_TREE_RADIX = 8,
    /* Rank 0 has the most: for two numbers of 31 bits in all, and one less than the radix each. */
    WP_TREE_CHILD_LIMIT = 12 * (WP_TREE_RADIX - 1)
};

typedef struct {
    int parent; /* -1 for rank 0 */
    int end;    /* of the run that it heads */
    int child_count;
    int children[WP_TREE_CHILD_LIMIT]; /* in rising order; the run of each ends at the next */
} wp_tree_place;

void wp_tree_find_place(wp_tree_place *place, int rank, int size, int block);
