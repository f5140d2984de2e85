/* For the files that implement one kind of sensor each. */
#pragma once

#include "base/clock.h"
#include "energy/counters/counter.h"

#include <errno.h>

/* NULL for want of memory. The counter is valid until the next is added. */
wp_counter *wp_sensors_add(wp_sensors *sensors, wp_part part, const char *name_format, ...)
    WP_PRINTF(3);
void wp_counter_label(wp_counter *counter, const char *format, ...) WP_PRINTF(2);
void wp_counter_place(wp_counter *counter, const char *within_format, ...) WP_PRINTF(2);

/* Takes the trial reading. */
void wp_counter_try(wp_counter *counter);

/* Reads the number in the file `path`. */
int wp_counter_read_file(const wp_counter *counter, int64_t *reading);

/* Each adds a problem: a plain one, one that is `forbidden`, and one that `is_given_up`. */
void wp_sensors_explain(wp_sensors *sensors, const char *format, ...) WP_PRINTF(2);
void wp_sensors_explain_refusal(wp_sensors *sensors, const char *format, ...) WP_PRINTF(2);
void wp_sensors_give_up(wp_sensors *sensors, const char *format, ...) WP_PRINTF(2);

/* Has `close` called on release. For want of memory it is called at once, and that gives false. */
bool wp_sensors_keep_open(wp_sensors *sensors, void (*close)(void *), void *device);

/* A readable counter of this part from an earlier sensor of the same family, or NULL. */
const wp_counter *wp_sensors_earlier_counter(const wp_sensors *sensors, wp_part part);

/* Whether there is such a counter. If so, a problem says that this sensor is not needed. */
bool wp_sensors_skip_if_covered(wp_sensors *sensors, wp_part part);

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
