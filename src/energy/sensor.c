#include "energy/sensor.h"

#include "base/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void (*const sources[])(wp_sensors *, const char *) = {wp_powercap_discover};

void wp_sensors_discover(wp_sensors *sensors, const char *sysfs)
{
    *sensors = (wp_sensors){0};
    for (size_t i = 0; i < WP_COUNT_OF(sources); i++)
        sources[i](sensors, sysfs);
}

void wp_sensors_release(wp_sensors *sensors)
{
    free(sensors->counters.items);
    free(sensors->obstacles.items);
    *sensors = (wp_sensors){0};
}

void wp_sensors_add_obstacle(wp_sensors *sensors, const char *source, bool forbidden,
                             const char *format, ...)
{
    wp_obstacle *obstacle = WP_ARRAY_ADD(sensors->obstacles);
    if (!obstacle)
        return;
    obstacle->source = source;
    obstacle->forbidden = forbidden;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(obstacle->reason, sizeof obstacle->reason, format, arguments);
    va_end(arguments);
}
