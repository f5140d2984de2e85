#include "centre/choice.h"

#include "base/text.h"
#include "centre/environment.h"

#include <limits.h>
#include <string.h>

/* They hand their environment to other jobs, or measure by themselves. */
#define STARTERS "srun sbatch salloc wattpath"
/* The library's path means nothing in a container. */
#define CONTAINERS "apptainer singularity shifter enroot podman podman-hpc docker sarus ch-run"
/* They would show the library to the user. */
#define INSPECTORS "ldd gdb valgrind"

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && value[strspn(value, " \t\r\n")];
}

/* Who sets it to anything but yes wants no measurement. */
static bool has_opted_out(void)
{
    bool wanted = false;
    return is_set("WATTPATH_AUTO") && !(wp_parse_flag(getenv("WATTPATH_AUTO"), &wanted) && wanted);
}

static bool preloads_own_copy(void)
{
    const char *list = getenv("LD_PRELOAD");
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        char path[PATH_MAX];
        length = strcspn(list, ": ");
        wp_copy_text(path, length < sizeof path ? length + 1 : sizeof path, list);
        if (wp_list_holds("libwattpath.so libmpitrace.so libEECPT.so", " ", basename(path)) &&
            !strstr(path, WP_CENTRE_FOLDER))
            return true;
    }
    return false;
}

bool wp_user_declines(void)
{
    return has_opted_out() || getenv("WATTPATH_OUTER_RUN") || preloads_own_copy() ||
           is_set("SCOREP_METRIC_PLUGINS") || is_set("SCOREP_SUBSTRATE_PLUGINS") ||
           is_set("OMP_TOOL_LIBRARIES");
}

bool wp_is_wattpath_run(char *const *command)
{
    return strcmp(basename(command[0]), "wattpath") == 0 && command[1] &&
           strcmp(command[1], "run") == 0;
}

bool wp_is_mpi_daemon(const char *program)
{
    return wp_list_holds("orted prted hydra_pmi_proxy hydra_bstrap_proxy pmi_proxy", " ",
                         basename(program));
}

bool wp_starts_step(char *const *command)
{
    if (strcmp(basename(command[0]), "srun") != 0)
        return false;
    while (*++command)
        if (wp_is_mpi_daemon(*command))
            return false;
    return true;
}

bool wp_is_skipped(const char *program)
{
    const char *name = basename(program), *listed = getenv(WP_CENTRE_SKIP);
    return *name && (wp_list_holds(STARTERS " " CONTAINERS " " INSPECTORS, " ", name) ||
                     (listed && wp_list_holds(listed, ", \t", name)));
}
