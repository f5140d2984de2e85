/* Stands in for ROCm SMI and AMD SMI: an MI250 of 400 W, whose second die shows nothing. */
#include "stand_in.h"

enum { SUCCESS, NOT_SUPPORTED = 2, INIT_ERROR = 8, WATTS = 400 };

static uint32_t dies[] = {0, 1};
static double first_read_s;

int rsmi_init(uint64_t flags)
{
    first_read_s = 0;
    return flags || is_case("no driver") ? INIT_ERROR : SUCCESS;
}

int rsmi_shut_down(void)
{
    return SUCCESS;
}

int rsmi_num_monitor_devices(uint32_t *count)
{
    *count = is_case("guest") ? 1 : 2;
    return SUCCESS;
}

int rsmi_dev_energy_count_get(uint32_t index, uint64_t *count, float *microjoules,
                              uint64_t *time_ns)
{
    first_read_s = first_read_s ? first_read_s : seconds();
    double now_s = is_case("frozen until restarted") ? first_read_s : seconds();
    *microjoules = 15.3F;
    *count = index ? 0 : (uint64_t)(now_s * WATTS * 1e6 / 15.3);
    *time_ns = (uint64_t)(now_s * 1e9);
    return is_case("guest") ? NOT_SUPPORTED : SUCCESS;
}

int rsmi_dev_power_ave_get(uint32_t index, uint32_t sensor, uint64_t *microwatts)
{
    *microwatts = index || sensor ? 0 : WATTS * UINT64_C(1000000);
    return SUCCESS;
}

int amdsmi_init(uint64_t flags)
{
    return flags == 2 ? rsmi_init(0) : INIT_ERROR;
}

int amdsmi_shut_down(void)
{
    return SUCCESS;
}

int amdsmi_get_socket_handles(uint32_t *count, uint32_t **sockets)
{
    for (uint32_t i = 0; sockets && i < 2 && i < *count; i++)
        sockets[i] = &dies[i];
    *count = 2;
    return SUCCESS;
}

int amdsmi_get_processor_handles(uint32_t *socket, uint32_t *count, uint32_t **processors)
{
    if (processors && *count)
        processors[0] = socket;
    *count = 1;
    return SUCCESS;
}

int amdsmi_get_energy_count(const uint32_t *die, uint64_t *count, float *microjoules,
                            uint64_t *time_ns)
{
    return rsmi_dev_energy_count_get(*die, count, microjoules, time_ns);
}
