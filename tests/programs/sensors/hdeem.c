/* Stands in for libhdeem.so: a blade of 350 W. It logs each call that touches the collection. */
#include "stand_in.h"

#include <stdio.h>

typedef struct {
    const char *host, *user, *password;
    char connection[16];
    int32_t regulator_count, blade_count;
    const char **regulator_names, **blade_names;
} controller;

typedef struct {
    void *extremes[4];
    double *regulator_joules, *blade_joules;
} statistics;

static bool started;

static bool log_call(const char *line)
{
    FILE *log = fopen("stand-in.log", "a");
    if (log)
        fprintf(log, "%s\n", line);
    return log && fclose(log) == 0;
}

void __hdeem_version(char *text, int size)
{
    snprintf(text, (size_t)size, "%s", is_case("newer") ? "3.0.1" : "2.2.2");
}

int __hdeem_init(controller *bmc, const char *version)
{
    static const char *regulators[] = {"CPU0", "DDR_1"}, *blade[] = {"BLADE"};
    if (*bmc->host || strcmp(version, "2.2.2") != 0 || is_case("no controller"))
        return 0x185;
    *bmc = (controller){"", "", "", "", 2, 1, regulators, blade};
    return 0;
}

int hdeem_check_status(controller *bmc, uint8_t *flags)
{
    *flags = started || is_case("in use") ? 9 : 0;
    return !bmc;
}

int hdeem_clear(controller *bmc)
{
    return !log_call("hdeem: clear") || !bmc;
}

int hdeem_start(controller *bmc)
{
    started = true;
    return !log_call("hdeem: start") || !bmc;
}

int hdeem_stop(controller *bmc)
{
    started = false;
    return !log_call("hdeem: stop") || !bmc;
}

int hdeem_get_stats(controller *bmc, statistics *all)
{
    double *joules = bmc && (started || is_case("in use")) ? calloc(3, sizeof *joules) : NULL;
    for (int i = 0; joules && i < 3; i++)
        joules[i] = seconds() * (double[]){120, 30, 350}[i];
    *all = (statistics){.regulator_joules = joules, .blade_joules = joules ? joules + 2 : NULL};
    return !joules;
}

void hdeem_stats_free(statistics *all)
{
    free(all->regulator_joules);
}

void hdeem_close(controller *bmc)
{
    bmc->blade_count = 0;
}
