#include "launch/launcher.h"

#include "base/compiler.h"
#include "base/text.h"
#include "launch/batch_job.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define AROUND_VARIABLE "WATTPATH_AROUND_LAUNCHER"

#define SLURM_NAMESPACE "slurm.pmix."

/* The last two give only a rank. A batch script has one too, although it is in no launch. */
static const struct {
    const char *rank, *size, *local_rank, *local_size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PMI_ID", NULL, "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_RANKID", NULL, "PALS_LOCAL_RANKID", NULL},
    {"PMIX_RANK"},
    {"SLURM_PROCID"},
};

int wp_launch_number(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    int64_t value;
    return text && wp_parse_integer(text, &value) && value >= 0 && value <= INT_MAX ? (int)value
                                                                                    : -1;
}

static wp_launch find_launch(void)
{
    for (size_t i = 0; i < WP_COUNT_OF(launchers); i++) {
        int rank = wp_launch_number(launchers[i].rank);
        if (rank >= 0)
            return (wp_launch){rank, wp_launch_number(launchers[i].size),
                               wp_launch_number(launchers[i].local_rank),
                               wp_launch_number(launchers[i].local_size)};
    }
    return (wp_launch){-1, -1, -1, -1};
}

/* The daemons of other launchers run as Slurm's tasks, and pass their variables on to the ranks. */
static bool is_srun_task(wp_launch launch)
{
    const char *pmix = getenv("PMIX_NAMESPACE");
    int size = wp_launch_number("SLURM_STEP_NUM_TASKS");
    return launch.rank == wp_launch_number("SLURM_PROCID") && launch.rank < size &&
           (launch.size < 0 || launch.size == size) && launch.local_size < 0 &&
           (!pmix || strncmp(pmix, SLURM_NAMESPACE, strlen(SLURM_NAMESPACE)) == 0) &&
           wp_is_in_srun_step();
}

bool wp_launch_is_srun_task(void)
{
    return is_srun_task(find_launch());
}

static int count_local_tasks(void)
{
    const char *ranks = getenv("SLURM_GTIDS");
    if (!ranks)
        return -1;
    int count = 1;
    for (; *ranks; ranks++)
        count += *ranks == ',';
    return count;
}

wp_launch wp_launch_from_environment(void)
{
    wp_launch launch = find_launch();
    if (!is_srun_task(launch))
        return launch;
    return (wp_launch){launch.rank, wp_launch_number("SLURM_STEP_NUM_TASKS"),
                       wp_launch_number("SLURM_LOCALID"), count_local_tasks()};
}

bool wp_launch_speaks(void)
{
    return find_launch().rank <= 0;
}

bool wp_launch_is_rank(void)
{
    const size_t slurm = WP_COUNT_OF(launchers) - 1;
    for (size_t i = 0; i < slurm; i++)
        if (wp_launch_number(launchers[i].rank) >= 0)
            return true;
    return wp_launch_is_srun_task();
}

bool wp_launch_is_one_of_several(void)
{
    return wp_launch_is_rank() && wp_launch_from_environment().size != 1;
}

void wp_launch_mark_run(void)
{
    if (!wp_launch_is_rank())
        setenv(AROUND_VARIABLE, "yes", true);
}

/* Inside an unknown launcher the mark is set too, but there no process counts as a rank. */
bool wp_launch_is_inside_run(void)
{
    return getenv(AROUND_VARIABLE) && wp_launch_is_rank();
}
