/* Stands in for libnvidia-ml.so.1: two GPUs of 200 and 300 W, whose energy steps every 100 ms. */
#include "stand_in.h"

#include <unistd.h>

enum { SUCCESS, UNINITIALIZED, NOT_SUPPORTED = 3, NO_PERMISSION, NO_DRIVER = 9, GPU_LOST = 15 };

static unsigned watts[] = {200, 300};
static int users;

static void hang_if_due(void)
{
    while (is_case("hung") && seconds() > 100.5)
        pause();
}

int nvmlInit_v2(void)
{
    users += !is_case("no driver");
    return users ? SUCCESS : NO_DRIVER;
}

int nvmlShutdown(void)
{
    hang_if_due();
    return users-- > 0 ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = is_case("superchip") ? 1 : 2;
    return users ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, unsigned **gpu)
{
    *gpu = &watts[index];
    return is_case("forbidden") && index == 1 ? NO_PERMISSION : SUCCESS;
}

int nvmlDeviceGetTotalEnergyConsumption(const unsigned *gpu, uint64_t *millijoules)
{
    hang_if_due();
    if (is_case("pascal"))
        return NOT_SUPPORTED;
    if (is_case("lost") && gpu == watts && seconds() > 100.5)
        return GPU_LOST;
    *millijoules = (uint64_t)(seconds() * 10) * 100 * *gpu;
    return SUCCESS;
}

int nvmlDeviceGetPowerUsage(const unsigned *gpu, unsigned *milliwatts)
{
    *milliwatts = 1000 * *gpu;
    return SUCCESS;
}

typedef struct {
    uint32_t id, scope;
    int64_t timestamp, latency;
    int32_t type, status;
    uint64_t value;
} field;

/* The module uses 150 W more than its GPU, of which the memory uses 40 W. */
int nvmlDeviceGetFieldValues(const unsigned *gpu, int count, field *fields)
{
    for (field *asked = fields; asked < fields + count; asked++) {
        const uint64_t by_scope[] = {*gpu, *gpu + 150, 40};
        bool known = asked->id == 185 && asked->scope < (is_case("superchip") ? 3 : 1);
        asked->status = known ? SUCCESS : NOT_SUPPORTED;
        asked->type = 1;
        asked->value = known ? 1000 * by_scope[asked->scope] : 0;
    }
    return SUCCESS;
}
