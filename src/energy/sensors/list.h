/* All kinds of sensor, and the choice among them. */
#pragma once

#include "energy/counters/counter.h"

/* NULL if there is none of this name. */
const wp_sensor *wp_sensor_named(const char *name);

/* Whether each item of a list is a sensor, a family of sensors, "all" or "none". */
bool wp_sensors_check_choice(const char *choice, wp_error *error);

/* Asks the chosen sensors; all, if the list is empty. `sysfs` stands for /sys. */
void wp_sensors_discover(wp_sensors *sensors, const char *sysfs, const char *choice);
