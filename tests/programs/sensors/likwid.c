/* Stands in for liblikwid.so 5.2: a package of 120 W and memory of 20 W, in 32-bit registers. */
#include "stand_in.h"

typedef struct {
    int domain;
    uint32_t before, after;
} power_record;

const char *power_names[] = {"PKG", "PP0", "PP1", "DRAM", "PLATFORM"};

int topology_init(void)
{
    return 0;
}

int HPMinit(void)
{
    return 0;
}

/* The real one, too, ends its process if the daemon does not start. */
int HPMaddThread(int cpu)
{
    if (is_case("no daemon"))
        exit(1);
    return cpu < 0 ? -1 : 0;
}

void HPMfinalize(void)
{
}

int power_init(int cpu)
{
    static bool done;
    if (is_case("amd")) {
        power_names[0] = "CORE";
        power_names[1] = "PKG";
        power_names[3] = NULL;
    }
    bool is_first = !done;
    done = true;
    return is_first && cpu >= 0 && !is_case("unknown processor");
}

double power_getEnergyUnit(int domain)
{
    return domain == 3 ? 0x1p-16 : 0x1p-14;
}

/* It wraps 0.1 s after the first reading. */
static uint32_t count(int domain)
{
    double watts = strcmp(power_names[domain], "PKG") == 0 ? 120 : domain == 3 ? 20 : 7;
    return (uint32_t)(int64_t)((seconds() - 100.1) * watts / power_getEnergyUnit(domain));
}

int power_start(power_record *record, int cpu, int domain)
{
    *record = (power_record){domain, count(domain)};
    return cpu < 0;
}

int power_stop(power_record *record, int cpu, int domain)
{
    record->after = count(domain);
    return cpu < 0;
}

double power_printEnergy(const power_record *record)
{
    return (record->after - record->before) * power_getEnergyUnit(record->domain);
}
