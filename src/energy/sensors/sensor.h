/* The energy counters of a node, whatever kind of sensor they come from. */
#pragma once

#include "base/array.h"
#include "base/log.h"
#include "energy/sensors/topology.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* What a counter measures. This is what keeps a joule from being counted twice. */
typedef enum {
    WP_PART_OTHER,   /* overlaps the rest in a way that nothing tells, so it is in no total */
    WP_PART_NODE,    /* everything */
    WP_PART_MODULE,  /* a superchip: a package with its memory and GPUs */
    WP_PART_PACKAGE, /* a processor, or one die of it */
    WP_PART_MEMORY,
    WP_PART_GPU,
    WP_PART_CORE,  /* one core of the counter named by `within` */
    WP_PART_DETAIL /* any other piece of that counter, or a second view of it */
} wp_part;

/* What a run does with a counter. It follows from the parts of all counters. */
typedef enum {
    WP_ROLE_PACKAGE,  /* shared among the threads on its packages */
    WP_ROLE_BESIDE,   /* overlaps the packages or lies apart from them: reported, never added */
    WP_ROLE_CORE,     /* tells which threads its package's energy belongs to */
    WP_ROLE_CONTAINED /* adds nothing to the counter named by `within` */
} wp_role;

enum { WP_COUNTER_NAME_SIZE = 96 };

typedef struct wp_counter {
    const char *source; /* for people, such as "RAPL (powercap)" */
    const char *family; /* such as "rapl"; MERIC calls it a domain */
    char name[WP_COUNTER_NAME_SIZE];
    char label[WP_COUNTER_NAME_SIZE];  /* its name in MERIC's style; empty for a second view */
    char within[WP_COUNTER_NAME_SIZE]; /* the counter that contains it, if one does */
    wp_part part;
    wp_role role;
    wp_packages packages;
    int cpu;           /* of a core: its first CPU */
    const char *maker; /* of a GPU; NULL if the sensor does not say */

    bool gives_power;   /* a reading is microwatts, and not a running total in microjoules */
    int64_t range_uj;   /* where it wraps; 0 if that is unknown */
    int64_t refresh_ns; /* how often it changes, if that is slow enough to notice */
    int64_t period_ns;  /* a reading is too costly to take more often than this unasked */
    int failure;        /* the errno value of a trial reading */

    /* Returns 0, or an errno value and no reading. One thread at a time. */
    int (*read)(const struct wp_counter *counter, int64_t *reading);
    /* For `read`. */
    char path[PATH_MAX];
    void *device;
    uint64_t address;
    double scale;

    struct wp_guard *guard;
} wp_counter;

static inline bool wp_counter_is_reported(const wp_counter *counter)
{
    return counter->role == WP_ROLE_PACKAGE || counter->role == WP_ROLE_BESIDE;
}

typedef struct {
    const char *source;
    bool forbidden; /* it is there, an administrator could open it, and nothing stands in for it */
    bool is_given_up; /* it might have worked, so the results say that they lack it */
    char reason[640];
} wp_obstacle;

typedef struct {
    void (*close)(void *device);
    void *device;
} wp_open_device;

typedef struct {
    WP_ARRAY(wp_counter) counters; /* unreadable ones too: their energy is unknown, not zero */
    WP_ARRAY(wp_obstacle) obstacles;
    wp_topology topology;

    /* For the sources. */
    WP_ARRAY(wp_open_device) devices;
    struct wp_guard *guards;
    const char *sysfs, *source, *family;
} wp_sensors;

/* Whether each item of a list is a source, a family of sources, "all" or "none". */
bool wp_sensors_check_choice(const char *choice, wp_error *error);

/* Asks the chosen sources; all, if the list is empty. `sysfs` stands for /sys. */
void wp_sensors_discover(wp_sensors *sensors, const char *sysfs, const char *choice);
void wp_sensors_release(wp_sensors *sensors);

/* The CPU time that readings have taken in the processes of vendors' libraries. */
int64_t wp_sensors_readers_cpu_ns(const wp_sensors *sensors);

/*
 * Whether a counter is a term of the total of one family, or of the node if `family` is NULL. The
 * terms are readable, and none overlaps another.
 */
bool wp_sensors_adds_up(const wp_sensors *sensors, const wp_counter *counter, const char *family);
