/* AMD's GPUs, through ROCm SMI or its successor AMD SMI. */
#include "energy/counters/sensor.h"

#include <math.h>

enum { SUCCESS = 0, MOST_GPUS = 64, AMD_SMI_GPUS = 2 };

static struct {
    int (*start)(uint64_t flags), (*stop)(void);
    int (*count)(uint32_t *count);
    int (*energy)(uint32_t index, uint64_t *count, float *microjoules_per_count, uint64_t *time_ns);
    int (*power)(uint32_t index, uint32_t sensor, uint64_t *microwatts);
} rocm_smi;

static struct {
    int (*start)(uint64_t flags), (*stop)(void);
    int (*sockets)(uint32_t *count, void **sockets);
    int (*processors)(void *socket, uint32_t *count, void **processors);
    int (*energy)(void *gpu, uint64_t *count, float *microjoules_per_count, uint64_t *time_ns);
} amd_smi;

typedef struct gpu {
    int (*ask)(struct gpu *gpu, int64_t *reading);
    uint32_t index;
    void *handle;
    int failure; /* of the last reading */
    int64_t reading, read_ns;
} gpu;

static struct {
    int (*stop)(void); /* of the library that has been started */
    gpu gpus[MOST_GPUS];
    size_t count;
} node;

static void refresh(gpu *device)
{
    int64_t reading = 0;
    device->failure = device->ask(device, &reading);
    device->reading = reading;
    device->read_ns = wp_monotonic_ns();
}

static int read_gpu(const wp_counter *counter, int64_t *reading)
{
    gpu *device = counter->device;
    refresh(device);
    *reading = device->reading;
    return device->failure;
}

static void stop(void *unused)
{
    (void)unused;
    node.stop();
}

/* A reader has loaded only one of the two libraries. */
static int ask_energy(gpu *device, int64_t *energy_uj)
{
    uint64_t count = 0, time_ns;
    float scale_uj = 0;
    int status = amd_smi.energy    ? amd_smi.energy(device->handle, &count, &scale_uj, &time_ns)
                 : rocm_smi.energy ? rocm_smi.energy(device->index, &count, &scale_uj, &time_ns)
                                   : -1;
    double total_uj = (double)count * scale_uj;
    if (status != SUCCESS || !(total_uj >= 0 && total_uj < 0x1p63))
        return EIO;
    *energy_uj = llround(total_uj);
    return 0;
}

/* Before ROCm 6.2, the library can repeat its first answer until it is started again. */
static int ask_rocm_energy(gpu *device, int64_t *energy_uj)
{
    int failure = ask_energy(device, energy_uj);
    if (failure || !*energy_uj || *energy_uj != device->reading ||
        wp_monotonic_ns() - device->read_ns < 10 * WP_NS_PER_MS)
        return failure;
    rocm_smi.stop();
    return rocm_smi.start(0) == SUCCESS ? ask_energy(device, energy_uj) : EIO;
}

static int ask_rocm_power(gpu *device, int64_t *power_uw)
{
    uint64_t microwatts = 0;
    if (!rocm_smi.power || rocm_smi.power(device->index, 0, &microwatts) != SUCCESS ||
        microwatts > INT64_MAX)
        return EIO;
    *power_uw = (int64_t)microwatts;
    return 0;
}

static void add_gpu(wp_sensors *sensors, gpu found)
{
    if (node.count == MOST_GPUS)
        return;
    gpu *device = &node.gpus[node.count++];
    *device = found;
    refresh(device);
    /* The first die of an MI250 reports the whole card, and the second nothing. */
    bool second_die = device->index % 2 && !device->failure && !device->reading;
    if (device->failure && device->ask == ask_rocm_energy) {
        device->ask = ask_rocm_power;
        refresh(device);
    }
    if (device->failure) {
        wp_sensors_explain(sensors, "GPU %u gives neither energy nor power.", device->index);
        return;
    }
    wp_counter *counter = wp_sensors_add(sensors, second_die ? WP_PART_DETAIL : WP_PART_GPU,
                                         "amd-gpu-%u", device->index);
    if (!counter)
        return;
    if (second_die)
        wp_counter_place(counter, "amd-gpu-%u", device->index - 1);
    wp_counter_label(counter, "%u", device->index);
    counter->maker = sensors->current->library->maker;
    counter->read = read_gpu;
    counter->device = device;
    counter->gives_power = device->ask == ask_rocm_power;
    counter->period_ns = counter->gives_power ? WP_POWER_PERIOD_NS : WP_SLOW_PERIOD_NS;
    counter->refresh_ns = WP_POWER_PERIOD_NS;
}

static void add_rocm_gpus(wp_sensors *sensors)
{
    uint32_t count = 0;
    if (rocm_smi.count(&count) != SUCCESS)
        return;
    for (uint32_t i = 0; i < WP_MIN(count, MOST_GPUS); i++)
        add_gpu(sensors, (gpu){ask_rocm_energy, i});
}

static void add_amd_gpus(wp_sensors *sensors)
{
    void *sockets[MOST_GPUS], *processors[MOST_GPUS];
    uint32_t socket_count = MOST_GPUS, index = 0;
    if (amd_smi.sockets(&socket_count, sockets) != SUCCESS)
        return;
    for (uint32_t i = 0; i < WP_MIN(socket_count, MOST_GPUS); i++) {
        /* The processors of one socket are partitions of one GPU, and share its counter. */
        uint32_t count = MOST_GPUS;
        if (amd_smi.processors(sockets[i], &count, processors) != SUCCESS || !count)
            continue;
        add_gpu(sensors, (gpu){ask_energy, index, processors[0]});
        index += count;
    }
}

static void use_library(wp_sensors *sensors, int status, int (*stop_library)(void),
                        void (*add_gpus)(wp_sensors *))
{
    if (status != SUCCESS) {
        wp_sensors_explain(
            sensors, "The library did not start (status %d). It needs the amdgpu driver.", status);
        return;
    }
    node.stop = stop_library;
    if (wp_sensors_keep_open(sensors, stop, NULL))
        add_gpus(sensors);
    if (!node.count)
        wp_sensors_explain(sensors, "The driver shows no GPU.");
}

static const wp_vendor_symbol rocm_smi_symbols[] = {
    {"rsmi_init", &rocm_smi.start},
    {"rsmi_shut_down", &rocm_smi.stop},
    {"rsmi_num_monitor_devices", &rocm_smi.count},
    {"rsmi_dev_energy_count_get", &rocm_smi.energy, .optional = true},
    {"rsmi_dev_power_ave_get", &rocm_smi.power, .optional = true},
    {NULL}};

static void discover_rocm_smi(wp_sensors *sensors)
{
    use_library(sensors, rocm_smi.start(0), rocm_smi.stop, add_rocm_gpus);
}

static const wp_vendor_symbol amd_smi_symbols[] = {
    {"amdsmi_init", &amd_smi.start},
    {"amdsmi_shut_down", &amd_smi.stop},
    {"amdsmi_get_socket_handles", &amd_smi.sockets},
    {"amdsmi_get_processor_handles", &amd_smi.processors},
    {"amdsmi_get_energy_count", &amd_smi.energy},
    {NULL}};

static void discover_amd_smi(wp_sensors *sensors)
{
    use_library(sensors, amd_smi.start(AMD_SMI_GPUS), amd_smi.stop, add_amd_gpus);
}

static const wp_vendor_library rocm_smi_library = {
    rocm_smi_symbols,
    {"librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7", "librocm_smi64.so.6",
     "librocm_smi64.so.5", "/opt/rocm/lib/librocm_smi64.so"},
    "AMD"};
static const wp_vendor_library amd_smi_library = {amd_smi_symbols,
                                                  {"libamd_smi.so", "libamd_smi.so.26",
                                                   "libamd_smi.so.25", "libamd_smi.so.24",
                                                   "/opt/rocm/lib/libamd_smi.so"},
                                                  "AMD"};

const wp_sensor wp_rocm_smi_sensor = {"rocm_smi", "rocm", "ROCm SMI", discover_rocm_smi,
                                      &rocm_smi_library};
const wp_sensor wp_amd_smi_sensor = {
    "amd_smi", "rocm", "AMD SMI", discover_amd_smi, &amd_smi_library, .fallback_for = WP_PART_GPU};
