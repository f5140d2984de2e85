#include "unit.h"

#include "launch/launcher.h"

static void set_environment(const char *assignments)
{
    char *copy = strdup(assignments), *rest = copy;
    require(copy);
    clearenv();
    for (const char *name; (name = strsep(&rest, "=")) && rest;)
        setenv(name, strsep(&rest, " "), 1);
    free(copy);
}

TEST(each_launcher_is_understood)
{
    const struct {
        const char *environment;
        wp_launch expected;
    } cases[] = {
        {"", {-1, -1, -1, -1}},
        {"OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_RANK=1 "
         "OMPI_COMM_WORLD_LOCAL_SIZE=4",
         {5, 8, 1, 4}},
        {"PMI_RANK=0 PMI_SIZE=6 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=3", {0, 6, 0, 3}},
        {"PALS_RANKID=9 PALS_LOCAL_RANKID=2", {9, -1, 2, -1}},
        {"SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4 SLURM_LOCALID=1", {3, 4, 1, -1}},
        {"PMIX_RANK=3 PMIX_NAMESPACE=slurm.pmix.8.0 SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=4 "
         "SLURM_LOCALID=1 SLURM_GTIDS=1,3",
         {3, 4, 1, 2}},
        {"PMI_RANK=2 PMI_SIZE=3 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=3 SLURM_LOCALID=0 "
         "SLURM_GTIDS=2",
         {2, 3, 0, 1}},
        {"PMIX_RANK=0 PMIX_NAMESPACE=prte-n1-7@1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 "
         "SLURM_LOCALID=0",
         {0, -1, -1, -1}},
        /* A batch script has a number, but is no rank of a step. */
        {"SLURM_PROCID=0 SLURM_NTASKS=64", {0, -1, -1, -1}},
        /* mpirun's daemon is a Slurm step, and passes that step's variables on. */
        {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 PMI_RANK=7 PMI_SIZE=8", {7, 8, -1, -1}},
        {"PMI_RANK=first PMI_SIZE=2", {-1, -1, -1, -1}},
        {"PMI_RANK=4294967297", {-1, -1, -1, -1}},
        {"PMI_RANK=1 PMI_SIZE=-2", {1, -1, -1, -1}},
    };
    for (size_t i = 0; i < WP_COUNT_OF(cases); i++) {
        set_environment(cases[i].environment);
        wp_launch launch = wp_launch_from_environment(), expected = cases[i].expected;
        if (launch.rank != expected.rank || launch.size != expected.size ||
            launch.local_rank != expected.local_rank || launch.local_size != expected.local_size)
            fail_msg("'%s' gave rank %d of %d, locally %d of %d", cases[i].environment, launch.rank,
                     launch.size, launch.local_rank, launch.local_size);
    }
}

TEST(one_process_speaks_for_a_job)
{
    set_environment("");
    assert_true(wp_launch_speaks());
    set_environment("PMIX_RANK=0");
    assert_true(wp_launch_speaks());
    set_environment("PMIX_RANK=1");
    assert_false(wp_launch_speaks());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launcher_is_understood),
        cmocka_unit_test(one_process_speaks_for_a_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
