/* The energy counters of a node, whatever kind of sensor they come from. */
#pragma once

#include "base/array.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* What keeps a joule from being counted twice. */
typedef enum {
    WP_ROLE_PACKAGE,  /* a package or its DRAM: shared among the threads on that package */
    WP_ROLE_BESIDE,   /* overlaps the packages or lies apart from them: reported, never added */
    WP_ROLE_CONTAINED /* a part or a copy of the counter named by `within` */
} wp_role;

enum { WP_COUNTER_NAME_SIZE = 96 };

typedef struct wp_counter {
    const char *source;
    char name[WP_COUNTER_NAME_SIZE];
    char within[WP_COUNTER_NAME_SIZE];
    wp_role role;
    int package;
    int64_t range_uj; /* where it wraps; 0 if that is unknown */
    char path[PATH_MAX];
    /* Gives the running total. Returns 0, or an errno value and no reading. */
    int (*read)(const struct wp_counter *counter, int64_t *energy_uj);
} wp_counter;

typedef struct {
    const char *source;
    bool forbidden; /* it is there, and an administrator could open it */
    char reason[640];
} wp_obstacle;

typedef struct {
    WP_ARRAY(wp_counter) counters; /* unreadable ones too: their energy is unknown, not zero */
    WP_ARRAY(wp_obstacle) obstacles;
} wp_sensors;

/* Asks every kind of sensor. `sysfs` stands for /sys. */
void wp_sensors_discover(wp_sensors *sensors, const char *sysfs);
void wp_sensors_release(wp_sensors *sensors);

/* For the files that implement one kind of sensor each. */
void wp_sensors_add_obstacle(wp_sensors *sensors, const char *source, bool forbidden,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));
void wp_powercap_discover(wp_sensors *sensors, const char *sysfs);
