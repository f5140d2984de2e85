#include "unit.h"

#include "format/results/saves.h"

#include <glob.h>

enum { NODES = 3 };

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void save(wp_kept_saves *kept, const wp_directory *directory, int node, int64_t number)
{
    assert_true(wp_directory_save_node(directory, node, "x", 1, false, &(wp_error){""}));
    wp_saves_keep(kept, directory, node, NODES, number);
}

/* Whichever node stops and whenever, and whichever saves first in each round. */
TEST(the_last_save_of_a_lost_node_stays_on_the_others)
{
    for (int trial = 0; trial < NODES * NODES * 6; trial++) {
        int lost = trial % NODES, first = trial / NODES % NODES, last = 1 + trial / NODES / NODES;
        wp_directory directory;
        wp_kept_saves kept[NODES] = {0};
        char base[16];
        snprintf(base, sizeof base, "%d", trial);
        assert_true(wp_directory_claim(&directory, base, &(wp_run_record){0}, &(wp_error){""}));
        for (int number = 1; number <= 12; number++)
            for (int i = 0, node = first; i < NODES; i++, node = (node + 1) % NODES)
                if (node != lost || number <= last)
                    save(&kept[node], &directory, node, number);
        wp_save_numbers common = wp_saves_in_common(base, NODES);
        int64_t latest = common.count ? common.items[0] : 0;
        free(common.items);
        /* The first node cannot tell the others of a save that they made after its own last. */
        assert_in_range(latest, last - (lost == 0), last);
        assert_in_range(count_files("*/node-*.save-*"), NODES, NODES * (WP_RECENT_SAVES + 1));
        for (int node = 0; node < NODES; node++)
            wp_saves_remove(&kept[node], &directory, node);
        assert_int_equal(count_files("*/*save*"), 0);
    }
}

TEST(only_the_files_of_saves_count)
{
    const char *names[] = {"node-0.save-4",  "node-1.save-4",  "node-0.save-8", "node-2.save-8",
                           "node-01.save-8", "node-1.save-8~", "node-1.save-",  "node-1.save--8"};
    for (size_t i = 0; i < WP_COUNT_OF(names); i++)
        assert_int_equal(symlink("nowhere", names[i]), 0);
    wp_save_numbers common = wp_saves_in_common(".", 2);
    assert_int_equal(common.count, 1);
    assert_int_equal(common.items[0], 4);
    free(common.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_last_save_of_a_lost_node_stays_on_the_others),
        scratch_test(only_the_files_of_saves_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
