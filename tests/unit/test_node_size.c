/* The meters on large nodes. The build has them call count_step in each basic block. */
#include "unit.h"

#include "../../bench/made_up_node.h"

static uint64_t steps;

void count_step(void) __asm__("__sanitizer_cov_trace_pc");

void count_step(void)
{
    steps++;
}

static double steps_of(void work(void))
{
    steps = 0;
    work();
    return (double)steps;
}

enum { FIRST_SAMPLE, SAMPLE_WITH_NEW_THREADS, LATER_SAMPLE, SAVE, STAGES };

static void count_stages(size_t cores, double counts[STAGES])
{
    open_node(cores, true);
    node.started = cores / 2;
    counts[FIRST_SAMPLE] = steps_of(sample_node);
    node.started = cores;
    counts[SAMPLE_WITH_NEW_THREADS] = steps_of(sample_node);
    counts[LATER_SAMPLE] = steps_of(sample_node);
    counts[SAVE] = steps_of(save_node);
    close_node();
}

TEST(the_work_grows_linearly_with_the_threads)
{
    double small[STAGES], large[STAGES];
    count_stages(64, small);
    count_stages(512, large);
    for (int stage = 0; stage < STAGES; stage++)
        assert_near(large[stage] / small[stage], 8, 0.5);
}

/* Its core's, and an equal part of what its package uses beyond its cores. */
static double thread_watts(size_t core)
{
    double rest = package_watts();
    for (size_t other = core % PACKAGES; other < node.cores; other += PACKAGES)
        rest -= core_watts(other);
    return core_watts(core) + rest * PACKAGES / (double)node.cores;
}

TEST(each_of_many_threads_and_regions_gets_its_own_joules)
{
    open_node(300, true);
    for (int i = 0; i <= 4; i++)
        sample_node();
    for (size_t i = 0; i < node.cores; i++) {
        wp_thread_energy energy = wp_meter_sensed(node.meter, i);
        assert_near(energy.useful_j, thread_watts(i), 1e-9);
        assert_near(energy.waiting_j, 3 * thread_watts(i), 1e-9);
        const wp_key_account *sensed = &node.ranks[i].regions.sensed;
        require(sensed->keys.count == 2);
        assert_near(sensed->keys.items[0].joules, 4 * thread_watts(i), 1e-9);
    }
    close_node();
}

TEST(threads_that_share_a_core_share_its_joules)
{
    open_node(4, true);
    node.threads[2].core = 0;
    node.threads[3].is_bound = false;
    sample_node();
    sample_node();
    const double watts[] = {0.5 + 3.5, 2 + 3, 0.5 + 3.5, 3};
    for (size_t i = 0; i < node.cores; i++)
        assert_near(wp_meter_sensed(node.meter, i).useful_j, watts[i] / 4, 1e-9);
    close_node();
}

TEST(many_late_threads_take_equal_parts_of_the_past)
{
    open_node(300, false);
    node.started = 10;
    sample_node();
    sample_node();
    node.started = node.cores;
    sample_node();
    for (size_t i = 0; i < node.cores; i++) {
        wp_thread_energy energy = wp_meter_sensed(node.meter, i);
        assert_near(energy.useful_j, i < 10 ? 2 : 0, 1e-9);
        assert_near(energy.useful_j + energy.waiting_j, 8, 1e-9);
    }
    close_node();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_work_grows_linearly_with_the_threads),
        cmocka_unit_test(each_of_many_threads_and_regions_gets_its_own_joules),
        cmocka_unit_test(threads_that_share_a_core_share_its_joules),
        cmocka_unit_test(many_late_threads_take_equal_parts_of_the_past),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
