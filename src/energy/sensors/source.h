/* For the files that implement one kind of sensor each. */
#pragma once

#include "base/clock.h"
#include "energy/sensors/sensor.h"

#include <errno.h>

/* Each adds its counters, or else an obstacle. */
void wp_powercap_discover(wp_sensors *sensors);
void wp_perf_rapl_discover(wp_sensors *sensors);
void wp_msr_discover(wp_sensors *sensors);
void wp_likwid_discover(wp_sensors *sensors);
void wp_a64fx_discover(wp_sensors *sensors);
void wp_nvml_discover(wp_sensors *sensors);
void wp_rocm_smi_discover(wp_sensors *sensors);
void wp_amd_smi_discover(wp_sensors *sensors);
void wp_hdeem_discover(wp_sensors *sensors);
void wp_cray_discover(wp_sensors *sensors);
void wp_hwmon_discover(wp_sensors *sensors);

/* NULL for want of memory. The counter is valid until the next is added. */
wp_counter *wp_sensors_add(wp_sensors *sensors, wp_part part, const char *name_format, ...)
    WP_PRINTF(3);
void wp_counter_label(wp_counter *counter, const char *format, ...) WP_PRINTF(2);
void wp_counter_place(wp_counter *counter, const char *within_format, ...) WP_PRINTF(2);

/* Takes the trial reading. */
void wp_counter_try(wp_counter *counter);

/* Reads the number in the file `path`. */
int wp_counter_read_file(const wp_counter *counter, int64_t *reading);

void wp_sensors_add_obstacle(wp_sensors *sensors, bool forbidden, const char *format, ...)
    WP_PRINTF(3);

/* An obstacle for a source that is there and might have worked. The format ends a sentence. */
void wp_sensors_give_up(wp_sensors *sensors, const char *format, ...) WP_PRINTF(2);

/* Has `close` called on release. For want of memory it is called at once, and that gives false. */
bool wp_sensors_keep_open(wp_sensors *sensors, void (*close)(void *), void *device);

/* A readable counter of this part from an earlier source of the same family, or NULL. */
const wp_counter *wp_sensors_forerunner(const wp_sensors *sensors, wp_part part);

/* Whether there is such a counter. If so, an obstacle says that this source is not needed. */
bool wp_sensors_give_way(wp_sensors *sensors, wp_part part);

/* Decides the role of each counter, and what contains it. */
void wp_sensors_assign_roles(wp_sensors *sensors);

static inline bool wp_is_refusal(int cause)
{
    return cause == EACCES || cause == EPERM;
}

/* Values of period_ns. Reading a core's counter interrupts that core. */
#define WP_PERIOD_PER_CORE_NS (10 * WP_NS_PER_MS)
#define WP_POWER_PERIOD_NS (100 * WP_NS_PER_MS)
#define WP_SLOW_PERIOD_NS WP_NS_PER_S
