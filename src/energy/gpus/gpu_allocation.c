#include "energy/gpus/gpu_allocation.h"

#include "energy/counters/gpu_bus.h"
#include "launch/launcher.h"

#include <stdlib.h>

static int items_in(const char *variable)
{
    const char *list = getenv(variable);
    int count = list && *list;
    for (; list && *list; list++)
        count += *list == ',';
    return count;
}

/* A step inherits the job's list, but may have less of it, and may be on another node. */
static int allocated_gpus(void)
{
    int listed = items_in(getenv("SLURM_STEP_ID") ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
    return WP_MAX(listed, wp_launch_number("SLURM_GPUS_ON_NODE"));
}

bool wp_allocation_holds_all_gpus(const wp_sensors *sensors, const char *sysfs)
{
    const wp_sensor *only = NULL;
    size_t count = 0;
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        if (counter->part != WP_PART_GPU || !wp_counter_is_reported(counter))
            continue;
        if (counter->sensor->library || (only && only != counter->sensor))
            return false;
        only = counter->sensor;
        count++;
    }
    int allocated = allocated_gpus();
    if (!count || allocated <= 0)
        return false;
    /* Slurm counts dies, of which one counter may cover two. */
    wp_gpu_bus bus = wp_gpu_bus_of(sysfs, "nvidia");
    if (!bus.count)
        bus = wp_gpu_bus_of(sysfs, "amdgpu");
    return (size_t)allocated == WP_MAX(count, bus.count) && !wp_node_has_apus(sysfs);
}
