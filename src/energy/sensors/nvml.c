/* NVIDIA's GPUs, through the management library that comes with the driver. */
#include "energy/counters/sensor.h"

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NO_PERMISSION = 4, NO_DRIVER = 9 };
enum { FIELD_MEAN_POWER = 185 };
enum { SCOPE_GPU = 0, SCOPE_MODULE = 1, SCOPE_MEMORY = 2 };
enum { TYPE_UINT32 = 1 };

typedef struct {
    uint32_t id, scope;
    int64_t timestamp_us, latency_us;
    int32_t type, status;
    union {
        uint32_t milliwatts;
        uint64_t widest;
    };
} field;

_Static_assert(sizeof(field) == 40, "nvmlFieldValue_t");

static struct {
    int (*start)(void), (*stop)(void);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **gpu);
    int (*energy)(void *gpu, uint64_t *millijoules);
    int (*power)(void *gpu, unsigned *milliwatts);
    int (*fields)(void *gpu, int count, field *fields);
} nvml;

static int as_errno(int status)
{
    if (status == SUCCESS)
        return 0;
    if (status == NOT_SUPPORTED)
        return ENOTSUP;
    return status == NO_PERMISSION ? EACCES : EIO;
}

static int read_energy(const wp_counter *counter, int64_t *energy_uj)
{
    uint64_t millijoules = 0;
    int failure = nvml.energy ? as_errno(nvml.energy(counter->device, &millijoules)) : ENOTSUP;
    if (!failure && __builtin_mul_overflow(millijoules, 1000, energy_uj))
        return ERANGE;
    return failure;
}

static int read_power(const wp_counter *counter, int64_t *power_uw)
{
    unsigned milliwatts = 0;
    int failure = as_errno(nvml.power(counter->device, &milliwatts));
    *power_uw = (int64_t)milliwatts * 1000;
    return failure;
}

static int read_scope(const wp_counter *counter, int64_t *power_uw)
{
    field power = {FIELD_MEAN_POWER, (uint32_t)counter->address};
    int status = nvml.fields ? nvml.fields(counter->device, 1, &power) : NOT_SUPPORTED;
    *power_uw = (int64_t)power.milliwatts * 1000;
    if (status == SUCCESS && power.status == SUCCESS && power.type != TYPE_UINT32)
        return ENOTSUP;
    return as_errno(status ? status : power.status);
}

static bool has_scope(void *gpu, unsigned scope)
{
    int64_t power_uw;
    return read_scope(&(wp_counter){.device = gpu, .address = scope}, &power_uw) == 0 && power_uw;
}

static void read_as_power(wp_counter *counter, void *gpu, unsigned scope)
{
    counter->device = gpu;
    counter->address = scope;
    counter->read = read_scope;
    counter->gives_power = true;
    counter->period_ns = WP_SLOW_PERIOD_NS / 2;
}

static void choose_reading(wp_counter *counter, void *gpu, bool superchip, unsigned gpu_count)
{
    /* On a superchip, the energy counter does not say whether it covers the whole module. */
    read_as_power(counter, gpu, SCOPE_GPU);
    if (superchip)
        return;
    int64_t energy_uj;
    if (read_energy(counter, &energy_uj) != 0) {
        counter->read = read_power;
        wp_counter_try(counter);
        return;
    }
    counter->read = read_energy;
    counter->gives_power = false;
    counter->refresh_ns = 100 * WP_NS_PER_MS;
    /* The driver spends 4 ms of CPU time on each reading. */
    counter->period_ns = 3 * WP_SLOW_PERIOD_NS * gpu_count;
}

/* Gives 0, or why the GPU cannot be read. */
static int add_gpu(wp_sensors *sensors, unsigned index, unsigned gpu_count)
{
    void *gpu;
    int failure = as_errno(nvml.handle(index, &gpu));
    wp_counter *counter = failure ? NULL : wp_sensors_add(sensors, WP_PART_GPU, "gpu-%u", index);
    if (!counter)
        return failure;
    bool superchip = has_scope(gpu, SCOPE_MODULE);
    unsigned sockets = (unsigned)__builtin_popcountll(sensors->topology.all);
    int socket = (int)(index * sockets / gpu_count);
    wp_packages packages = superchip ? wp_topology_socket(&sensors->topology, socket) : 0;
    wp_counter_label(counter, "GPU_%u", index);
    counter->maker = sensors->current->library->maker;
    counter->packages = packages;
    choose_reading(counter, gpu, superchip, gpu_count);
    if (counter->failure) {
        sensors->counters.count--;
        return counter->failure;
    }
    if (has_scope(gpu, SCOPE_MEMORY) &&
        (counter = wp_sensors_add(sensors, WP_PART_DETAIL, "gpu-%u/memory", index))) {
        wp_counter_label(counter, "GPU_MEMORY_%u", index);
        wp_counter_place(counter, "gpu-%u", index);
        read_as_power(counter, gpu, SCOPE_MEMORY);
    }
    if (superchip && (counter = wp_sensors_add(sensors, WP_PART_MODULE, "module-%d", socket))) {
        wp_counter_label(counter, "MODULE_%u", index);
        counter->packages = packages;
        read_as_power(counter, gpu, SCOPE_MODULE);
    }
    return 0;
}

static void stop(void *unused)
{
    (void)unused;
    nvml.stop();
}

static const wp_vendor_symbol symbols[] = {
    {"nvmlInit_v2", &nvml.start},
    {"nvmlShutdown", &nvml.stop},
    {"nvmlDeviceGetCount_v2", &nvml.count},
    {"nvmlDeviceGetHandleByIndex_v2", &nvml.handle},
    {"nvmlDeviceGetPowerUsage", &nvml.power},
    {"nvmlDeviceGetTotalEnergyConsumption", &nvml.energy, .optional = true},
    {"nvmlDeviceGetFieldValues", &nvml.fields, .optional = true},
    {NULL}};

static void discover(wp_sensors *sensors)
{
    int status = nvml.start();
    if (status != SUCCESS) {
        wp_sensors_explain(sensors, "nvmlInit failed with status %d%s.", status,
                           status == NO_DRIVER ? ": the driver is not loaded" : "");
        return;
    }
    unsigned count = 0;
    if (!wp_sensors_keep_open(sensors, stop, NULL) || nvml.count(&count) != SUCCESS || !count)
        wp_sensors_explain(sensors, "The driver shows no GPU.");
    for (unsigned i = 0; i < count; i++) {
        int cause = add_gpu(sensors, i, count);
        if (cause)
            wp_sensors_explain(sensors, "GPU %u %s.", i,
                               cause == EACCES ? "is not permitted to this job"
                                               : "gives neither energy nor power");
    }
}

static const wp_vendor_library library = {symbols, {"libnvidia-ml.so.1"}, "NVIDIA"};

const wp_sensor wp_nvml_sensor = {"nvml", "nvml", "NVML", discover, &library};
