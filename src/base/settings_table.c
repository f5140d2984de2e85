#include "base/settings.h"

#define FIELD(member)                                                                              \
    .offset = offsetof(wp_settings, member), .size = sizeof(((wp_settings *)0)->member)

const char *const wp_measure_names[WP_MEASURE_KINDS] = {"mpi", "efficiency", "energy", "functions"};

const wp_setting wp_setting_table[] = {
    {"output", 'o', .type = WP_SETTING_PATH, FIELD(output),
     .help = "results directory (default: wattpath-PROGRAM-DATE-TIME)"},
    {"measure", .type = WP_SETTING_MEASURES, FIELD(measure), .fallback = "all",
     .help = "any of mpi,efficiency,energy,functions"},
    {"quiet", 'q', .type = WP_SETTING_FLAG, FIELD(quiet), .help = "do not print the summary"},
    {"stopped", .type = WP_SETTING_FLAG, FIELD(stopped),
     .help = "measure nothing until the first start marker"},
    {"trace", .type = WP_SETTING_FLAG, FIELD(trace),
     .help = "record every MPI call and power sample"},
    {"keep-libgomp", .type = WP_SETTING_FLAG, FIELD(keep_libgomp),
     .help = "leave GCC's OpenMP runtime in place, and OpenMP unobserved"},
    {"sysfs", .type = WP_SETTING_PATH, FIELD(sysfs), .fallback = "/sys",
     .help = "where the sensors' /sys is mounted"},
    {"interval", .type = WP_SETTING_DURATION, FIELD(interval_ns), .least = 0.001, .most = 1,
     .help = "time between energy samples (default: 10ms, growing to 100ms)"},
    {"idle-watts", .type = WP_SETTING_NUMBER, FIELD(idle_watts), .least = 0.001, .most = 10000,
     .fallback = "2", .help = "estimate without a sensor: watts of an idle core"},
    {"busy-watts", .type = WP_SETTING_NUMBER, FIELD(busy_watts), .least = 0.001, .most = 10000,
     .fallback = "6", .help = "estimate without a sensor: watts of a busy core"},
    {"node-name", .type = WP_SETTING_TEXT, FIELD(node_name),
     .help = "this node's name (default: its host name)"},
    {"sensors", .type = WP_SETTING_TEXT, FIELD(sensors),
     .help = "which energy sources to use (default: all that are permitted)"},
    {"energy-metric", .type = WP_SETTING_TEXT, FIELD(energy_metric),
     .help = "a metric plugin's power or energy metric, to use as the energy source"},
    {"metric-plugins", .alias = "SCOREP_METRIC_PLUGINS", .type = WP_SETTING_TEXT,
     FIELD(metric_plugins), .help = "Score-P metric plugins to load"},
};

const size_t wp_setting_count = WP_COUNT_OF(wp_setting_table);
