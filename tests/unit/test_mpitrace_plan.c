#include "base/text.h"
#include "compat/mpitrace/plan.h"
#include "compat/mpitrace/tallies.h"
#include "unit.h"

static wp_mpitrace_plan plan;

static void count_complaint(void *count, bool alias, const char *message)
{
    assert_true(alias && *message);
    ++*(int *)count;
}

/* Gives the number of complaints. */
static int make(int rank, int ranks)
{
    int complaints = 0;
    wp_mpitrace_plan_make(&plan, rank, ranks, count_complaint, &complaints);
    return complaints;
}

static void load_with(const char *variable, const char *value)
{
    setenv(variable, value, 1);
    wp_setting_group_load(&wp_mpitrace_setting_group, NULL, NULL);
    unsetenv(variable);
}

TEST(a_trace_holds_256_ranks_unless_told_otherwise)
{
    const struct {
        const char *variable, *value;
        int first, last;
    } cases[] = {{"TRACE_ALL_EVENTS", "yes", 0, 255}, {"TRACE_ALL_TASKS", "yes", 0, 999},
                 {"TRACE_ALL_RANKS", "Yes", 0, 999},  {"TRACE_MIN_RANK", "400", 400, 655},
                 {"TRACE_MAX_RANK", "700", 0, 700},   {"TRACE_MAX_RANK", "5000", 0, 999}};
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        load_with(cases[i].variable, cases[i].value);
        assert_int_equal(make(0, 1000), 0);
        assert_int_equal(plan.first_traced_rank, cases[i].first);
        assert_int_equal(plan.last_traced_rank, cases[i].last);
    }
}

TEST(a_save_list_holds_its_ranks_however_it_is_typed)
{
    const char *gaps[] = {",", ", ", " ", " ,,", "\t", "\r\n"};
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        char text[512] = "";
        bool listed[40] = {true};
        for (int64_t items = 1 + random_below(&seed, 6); items > 0; items--) {
            int first = (int)random_below(&seed, 37), last = first + (int)random_below(&seed, 3);
            char *end = text + strlen(text);
            end += first == last ? sprintf(end, "%d", first) : sprintf(end, "%d-%d", first, last);
            wp_copy_text(end, 8, gaps[random_below(&seed, WP_COUNT_OF(gaps))]);
            while (first <= last)
                listed[first++] = true;
        }
        load_with("SAVE_LIST", text);
        for (int rank = 0; rank < 40; rank++) {
            assert_int_equal(make(rank, 40), 0);
            assert_int_equal(plan.is_listed, listed[rank]);
        }
    }
}

TEST(any_text_costs_at_most_one_complaint_for_each_list)
{
    const char *pieces[] = {"MPI_", "Bcast", "I",   "-",    ",",    " ",
                            "7",    "%s",    "yes", "\xff", "1e99", "99999999999999999999"};
    wp_mpitrace_settings *lists = &wp_mpitrace;
    wp_setting_group_load(&wp_mpitrace_setting_group, NULL, NULL);
    for (uint64_t round = 0, seed = 2; round < 2000; round++) {
        char text[sizeof lists->save_list] = "";
        for (int64_t count = random_below(&seed, 150); count > 0; count--)
            wp_copy_text(text + strlen(text), 24, pieces[random_below(&seed, WP_COUNT_OF(pieces))]);
        wp_copy_text(lists->save_list, sizeof lists->save_list, text);
        wp_copy_text(lists->barrier_list, sizeof lists->barrier_list, text);
        wp_copy_text(lists->untraced_list, sizeof lists->untraced_list, text);
        assert_in_range(make(1, 8), 0, 3);
        assert_false(plan.barrier_before[WP_MPI_Ibcast]);
    }
}

TEST(barriers_go_only_before_blocking_collectives)
{
    load_with("COLLECTIVE_BARRIER", "Yes");
    assert_int_equal(make(0, 2), 0);
    assert_true(plan.barrier_before[WP_MPI_Alltoallv] && plan.barrier_before[WP_MPI_Scan]);
    assert_false(plan.barrier_before[WP_MPI_Iallreduce] || plan.barrier_before[WP_MPI_Barrier] ||
                 plan.barrier_before[WP_MPI_Send] || plan.barrier_before[WP_MPI_Win_fence] ||
                 plan.barrier_before[WP_MPI_Comm_dup] || plan.barrier_before[WP_MPI_File_open]);
}

TEST(bins_double)
{
    const uint64_t sizes[] = {0, 1, 4, 5, 8, 9, UINT64_C(1) << 40, UINT64_MAX};
    const int bins[] = {0, 0, 0, 1, 1, 2, 38, 62};
    for (size_t i = 0; i < WP_COUNT_OF(sizes); i++)
        assert_int_equal(wp_doubling_bin(sizes[i]), bins[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_holds_256_ranks_unless_told_otherwise),
        cmocka_unit_test(a_save_list_holds_its_ranks_however_it_is_typed),
        cmocka_unit_test(any_text_costs_at_most_one_complaint_for_each_list),
        cmocka_unit_test(barriers_go_only_before_blocking_collectives),
        cmocka_unit_test(bins_double)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
