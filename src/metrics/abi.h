/* The binary interface of Score-P's metric plugins, which is the same in its releases 6 to 9. */
#pragma once

#include "base/compiler.h"

enum { WP_METRIC_PLUGIN_VERSION = 1 };

typedef enum { WP_PER_THREAD, WP_PER_PROCESS, WP_PER_HOST, WP_ONCE } wp_metric_scope;

typedef enum {
    WP_STRICTLY_SYNC, /* has a value whenever it is asked */
    WP_SYNC,          /* may have one */
    WP_ASYNC_EVENT,   /* hands over its samples whenever it is asked */
    WP_ASYNC          /* hands them over at the end */
} wp_metric_delivery;

/* LAST: a value is for the time since the sample before. NEXT: until the one after. */
typedef enum {
    WP_ACCUMULATED_START,
    WP_ACCUMULATED_POINT,
    WP_ACCUMULATED_LAST,
    WP_ACCUMULATED_NEXT,
    WP_ABSOLUTE_POINT,
    WP_ABSOLUTE_LAST,
    WP_ABSOLUTE_NEXT,
    WP_RELATIVE_POINT,
    WP_RELATIVE_LAST,
    WP_RELATIVE_NEXT
} wp_metric_mode;

typedef enum { WP_VALUE_INT64, WP_VALUE_UINT64, WP_VALUE_DOUBLE } wp_metric_type;
typedef enum { WP_BASE_BINARY, WP_BASE_DECIMAL } wp_metric_base;
typedef enum { WP_SYNC_BEGIN, WP_SYNC_BEGIN_MPP, WP_SYNC_END } wp_metric_sync;

/* An array of them ends with a NULL name. The host frees the array and the names. */
typedef struct {
    char *name, *description;
    wp_metric_mode mode;
    wp_metric_type type;
    wp_metric_base base;
    int64_t exponent;
    char *unit;
} wp_metric_properties;

typedef struct {
    uint64_t ticks;
    union {
        uint64_t bits;
        double real;
    };
} wp_metric_sample;

typedef uint64_t wp_host_clock(void);

typedef struct {
    uint32_t version;
    wp_metric_scope scope;
    wp_metric_delivery delivery;
    uint64_t least_interval_ticks;
    int32_t (*initialize)(void);
    void (*finalize)(void);
    wp_metric_properties *(*get_event_info)(char *token);
    int32_t (*add_counter)(char *name);
    uint64_t (*get_current_value)(int32_t id);
    bool (*get_optional_value)(int32_t id, uint64_t *value);
    void (*set_clock_function)(wp_host_clock *clock);
    /* The host frees the samples. */
    uint64_t (*get_all_values)(int32_t id, wp_metric_sample **samples);
    void (*synchronize)(bool is_responsible, wp_metric_sync point);
    uint64_t reserved[92];
} wp_metric_plugin;

_Static_assert(sizeof(wp_metric_plugin) == 832 && sizeof(wp_metric_properties) == 48,
               "Score-P's layout");

#define WP_METRIC_PLUGIN_ENTRY(name)                                                               \
    WP_EXPORT wp_metric_plugin SCOREP_MetricPlugin_##name##_get_info(void)
