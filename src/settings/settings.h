/* Settings, in tables of their names, types, help, defaults and aliases; and the general ones. */
#pragma once

#include "base/log.h"

#include <limits.h>

enum {
    WP_MEASURE_MPI = 1 << 0,
    WP_MEASURE_EFFICIENCY = 1 << 1,
    WP_MEASURE_ENERGY = 1 << 2,
    WP_MEASURE_FUNCTIONS = 1 << 3,
    WP_MEASURE_STACKS = 1 << 4,
    WP_MEASURE_KINDS = 5,
    /* These must know at each moment whether a thread is useful. */
    WP_MEASURES_OF_STATE = WP_MEASURE_EFFICIENCY | WP_MEASURE_ENERGY | WP_MEASURE_STACKS
};

/* The name of bit `index` of a WP_MEASURE_* set. */
extern const char *const wp_measure_names[WP_MEASURE_KINDS];

enum { WP_SAMPLER_AUTO, WP_SAMPLER_PERF, WP_SAMPLER_TIMER, WP_SAMPLER_KINDS };
extern const char *const wp_sampler_names[WP_SAMPLER_KINDS];

/* The value of an integer, or of seconds, that has no default and was not given. */
enum { WP_UNSET = -1 };

/* Plain data, so that rank 0 can hand its settings to the others. */
typedef struct {
    char output[PATH_MAX];
    int64_t measure;
    bool quiet;
    bool stopped;
    bool trace;
    bool exact_path;
    int64_t checkpoint_ns; /* 0 is never */
    bool keep_libgomp;
    bool all_ranks;
    char sysfs[PATH_MAX];
    int64_t interval_ns;           /* 0 lets the sampling thread choose */
    double idle_watts, busy_watts; /* 0 unless given; see energy/power_model.h */
    char calibration[1024];
    char node_name[256];
    double price, carbon;
    char currency[16];
    char sensors[128];
    char energy_metric[256];
    char metric_plugins[512];
    bool filter;
    int64_t filter_threshold_ns, filter_calls;
    char filter_file[PATH_MAX];
    double sample_rate;
    int64_t sampler; /* WP_SAMPLER_* */
} wp_settings;

typedef enum {
    WP_SETTING_FLAG,
    WP_SETTING_TEXT,
    WP_SETTING_PATH,
    WP_SETTING_NUMBER,
    WP_SETTING_DURATION,
    WP_SETTING_MEASURES,
    WP_SETTING_SAMPLER,
    WP_SETTING_LIST, /* text, whose items its user checks */
    WP_SETTING_INTEGER,
    WP_SETTING_SECONDS /* a duration that needs no unit */
} wp_setting_type;

typedef struct {
    const char *name; /* the option without its dashes; WATTPATH_NAME is the variable */
    wp_setting_type type;
    size_t offset, size;
    const char *help;
    const char *fallback; /* the default, as a user would type it */
    const char *alias;    /* the variables of replaced tools, separated by blanks */
    char letter;          /* the short option, if any */
    double least, most;   /* for numbers, and for durations in seconds */
} wp_setting;

/* The type, offset and size of a setting that is a member of `values`. */
#define WP_SETTING_IN(values, type, member)                                                        \
    WP_SETTING_##type, offsetof(values, member), sizeof(((values *)0)->member)

/* The settings of one source. Their values are plain data, which rank 0 hands to the others. */
typedef struct {
    const char *title; /* its heading in the help */
    const wp_setting *table;
    size_t count;
    void *values;
    size_t size;
} wp_setting_group;

/* The members of wp_settings. Its `values` are NULL, as each user has a wp_settings of its own. */
extern const wp_setting_group wp_general_settings;

enum { WP_VARIABLE_SIZE = 64 };

typedef struct {
    char name[WP_VARIABLE_SIZE];
} wp_variable;

/* Where wattpath serves a centre, it has the prefix of base/centre.h, and aliases do not count. */
wp_variable wp_setting_variable(const wp_setting *setting);

/*
 * For messages: the variable that has set this member of the group's values in this process, or
 * else its WATTPATH_* name.
 */
wp_variable wp_setting_origin(const wp_setting_group *group, const void *member);

/* The word that stands for the value in a usage line; NULL for a flag. */
const char *wp_setting_placeholder(const wp_setting *setting);

/* Stores one value. On failure the setting is unchanged, and `error` says what was expected. */
bool wp_setting_parse(const wp_setting *setting, const char *text, void *values, wp_error *error);

/* From now on, loading takes relative paths from the present working directory. */
void wp_settings_anchor_here(void);

/* Told of each value that cannot be used. `alias` marks a replaced tool's variable. */
typedef void wp_complaint(void *context, bool alias, const char *message);
wp_complaint wp_warn_of_setting;

/*
 * Defaults, then the environment. A WATTPATH_* variable wins over an alias, and a blank one counts
 * as unset. A bad value leaves the default in place. `complain` may be NULL.
 */
void wp_settings_load(wp_settings *settings, wp_complaint *complain, void *context);
void wp_setting_group_load(const wp_setting_group *group, wp_complaint *complain, void *context);

/* Warns of each value that loading could not use, and changes nothing. */
void wp_setting_group_check(const wp_setting_group *group);
