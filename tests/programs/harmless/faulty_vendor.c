/*
 * Stands in for any vendor's library, and fails as FAULT says: "constructor" and "start" hang
 * there, and "crash" dies in the start. Each process that has loaded it adds its id to a file.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_fault(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static int fail(void)
{
    if (is_fault("crash"))
        raise(SIGKILL);
    for (;;)
        pause();
}

static __attribute__((constructor)) void load(void)
{
    FILE *log = fopen("loaded-by", "a");
    if (log) {
        fprintf(log, "%d\n", getpid());
        fclose(log);
    }
    if (is_fault("constructor"))
        fail();
}

#define FAILS __attribute__((alias("fail")))
int nvmlInit_v2(void) FAILS, nvmlShutdown(void) FAILS, nvmlDeviceGetCount_v2(void) FAILS,
    nvmlDeviceGetHandleByIndex_v2(void) FAILS, nvmlDeviceGetPowerUsage(void) FAILS;
int rsmi_init(void) FAILS, rsmi_shut_down(void) FAILS, rsmi_num_monitor_devices(void) FAILS;
int amdsmi_init(void) FAILS, amdsmi_shut_down(void) FAILS, amdsmi_get_socket_handles(void) FAILS,
    amdsmi_get_processor_handles(void) FAILS, amdsmi_get_energy_count(void) FAILS;
int __hdeem_version(void) FAILS, __hdeem_init(void) FAILS, hdeem_check_status(void) FAILS,
    hdeem_clear(void) FAILS, hdeem_start(void) FAILS, hdeem_stop(void) FAILS,
    hdeem_get_stats(void) FAILS, hdeem_stats_free(void) FAILS, hdeem_close(void) FAILS;
int topology_init(void) FAILS, HPMinit(void) FAILS, HPMaddThread(void) FAILS,
    HPMfinalize(void) FAILS, power_init(void) FAILS, power_start(void) FAILS,
    power_stop(void) FAILS, power_printEnergy(void) FAILS, power_getEnergyUnit(void) FAILS;
const char *power_names[4];
