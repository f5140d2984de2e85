#include "base/launcher.h"

#include "base/compiler.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

/*
 * Slurm comes last, because the daemons of other launchers run as Slurm steps and pass its
 * variables on. Its step size is absent from a batch script, which is not a rank.
 */
static const struct {
    const char *rank, *size, *local_rank, *local_size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PMI_ID", NULL, "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_RANKID", NULL, "PALS_LOCAL_RANKID", NULL},
    {"PMIX_RANK", NULL, "SLURM_LOCALID", NULL},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL},
};

static int number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    int64_t value;
    return text && wp_parse_integer(text, &value) && value >= 0 && value <= INT_MAX ? (int)value
                                                                                    : -1;
}

wp_launch wp_launch_from_environment(void)
{
    for (size_t i = 0; i < WP_COUNT_OF(launchers); i++) {
        int rank = number_in(launchers[i].rank);
        if (rank >= 0)
            return (wp_launch){rank, number_in(launchers[i].size),
                               number_in(launchers[i].local_rank),
                               number_in(launchers[i].local_size)};
    }
    return (wp_launch){-1, -1, -1, -1};
}

bool wp_launch_speaks(void)
{
    return wp_launch_from_environment().rank <= 0;
}
