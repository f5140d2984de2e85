/* What wattpath's own metric plugins share: their settings, their log, and lists of metrics. */
#pragma once

#include "base/array.h"
#include "metrics/abi.h"

typedef enum { WP_LOG_DEBUG, WP_LOG_INFO, WP_LOG_WARN, WP_LOG_ERROR, WP_LOG_FATAL } wp_log_level;

/* `variable` lists the plugin's metrics, such as SCOREP_METRIC_MERIC_PLUGIN. Reads _VERBOSE. */
void wp_plugin_start(const char *name, const char *variable);

/* The clock that the host has set, or NULL. */
extern wp_host_clock *wp_plugin_clock;
void wp_plugin_set_clock(wp_host_clock *clock);

/* The value of the variable with this suffix, without blanks around it. False if there is none. */
bool wp_plugin_setting(const char *suffix, char *value, size_t size);

/* Leaves `duration_ns` alone, with a warning, unless the value lies within the limits. */
bool wp_plugin_duration(const char *suffix, int64_t bare_unit_ns, int64_t least_ns, int64_t most_ns,
                        int64_t *duration_ns);

/* Only the job's first process prints. */
#define wp_plugin_log(...) wp_plugin_say(false, __VA_ARGS__)
/* For what only this process knows. It adds the name of its host. */
#define wp_plugin_log_here(...) wp_plugin_say(true, __VA_ARGS__)
void wp_plugin_say(bool is_local, wp_log_level level, const char *format, ...) WP_PRINTF(3);

/* What a plugin may export as wattpath_plugin_remark: a note for wattpath's results, or "". */
typedef const char *wp_remark_source(void);

typedef WP_ARRAY(wp_metric_properties) wp_metric_list;

/* Adds a metric of doubles. The name is copied; the other text must last. */
void wp_metric_list_add(wp_metric_list *list, const char *name, const char *description,
                        const char *unit, wp_metric_mode mode);

/* Gives what get_event_info returns. */
wp_metric_properties *wp_metric_list_finish(wp_metric_list *list);
