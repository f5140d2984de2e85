#include "unit.h"

#include "base/compiler.h"
#include "model/rank_tree.h"

/* Walks the run that a rank heads, and returns its depth. Each rank must come once, in order. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree is a few levels deep. */
static int visit(int rank, int parent, int size, int block, int *next, int *far_edges)
{
    wp_tree_place place;
    wp_tree_find_place(&place, rank, size, block);
    assert_int_equal(rank, (*next)++);
    assert_int_equal(place.parent, parent);
    if (parent >= 0 && parent / block != rank / block) {
        assert_true(rank % block == 0 && parent % block == 0);
        ++*far_edges;
    }
    int depth = 0;
    for (int i = 0; i < place.child_count; i++) {
        int below = visit(place.children[i], rank, size, block, next, far_edges);
        depth = WP_MAX(depth, below + 1);
    }
    assert_int_equal(place.end, *next);
    return depth;
}

static int digits(int count)
{
    int found = 0;
    for (int most = count - 1; most > 0; most /= WP_TREE_RADIX)
        found++;
    return found;
}

static void check_tree(int size, int block)
{
    int next = 0, far_edges = 0, nodes = (size + block - 1) / block;
    int depth = visit(0, -1, size, block, &next, &far_edges);
    assert_int_equal(next, size);
    assert_int_equal(far_edges, nodes - 1);
    assert_true(depth <= digits(block) + digits(nodes));
}

TEST(each_rank_has_one_place_and_each_node_one_edge_upwards)
{
    for (int size = 1; size <= 150; size++)
        for (int block = 1; block <= size; block++)
            check_tree(size, block);
    check_tree(100000, 1);
    check_tree(100000, 96);
    check_tree(100000, 256);
}

TEST(the_largest_communicator_fits)
{
    const int blocks[] = {1, 7, 9, 65, 513, 46341, INT32_MAX};
    for (size_t i = 0; i < WP_COUNT_OF(blocks); i++) {
        wp_tree_place place;
        wp_tree_find_place(&place, 0, INT32_MAX, blocks[i]);
        assert_in_range(place.child_count, 1, WP_TREE_CHILD_LIMIT);
        wp_tree_find_place(&place, INT32_MAX - 1, INT32_MAX, blocks[i]);
        assert_true(place.end == INT32_MAX && place.child_count == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rank_has_one_place_and_each_node_one_edge_upwards),
        cmocka_unit_test(the_largest_communicator_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
