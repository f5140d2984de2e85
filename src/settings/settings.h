/* Every setting, in one table: its name, aliases, type, default and help. */
#pragma once

#include "base/log.h"

#include <limits.h>
#include <stdint.h>

enum {
    WP_MEASURE_MPI = 1 << 0,
    WP_MEASURE_EFFICIENCY = 1 << 1,
    WP_MEASURE_ENERGY = 1 << 2,
    WP_MEASURE_FUNCTIONS = 1 << 3,
    WP_MEASURE_KINDS = 4
};

/* The name of bit `index` of a WP_MEASURE_* set. */
extern const char *const wp_measure_names[WP_MEASURE_KINDS];

/* The value of an integer, or of seconds, that has no default and was not given. */
enum { WP_UNSET = -1 };

/* The features of mpitrace. Its lists stay text here, as only the job knows its ranks and calls. */
typedef struct {
    bool profile, add_timestamp, save_all;
    bool by_call_site, by_call_stack, by_communicator;
    bool send_pattern, translate_ranks;
    bool trace_from_start, trace_markers, trace_all_ranks;
    bool traceback_abort, traceback_errors;
    int64_t profile_begin_ns, profile_end_ns, trace_begin_ns, trace_end_ns;
    int64_t trace_bytes, trace_min_rank, trace_max_rank, traceback_level;
    char directory[PATH_MAX];
    char save_list[4096];
    char barrier_list[512], untraced_list[1024];
} wp_mpitrace_settings;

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
    int64_t interval_ns; /* 0 lets the sampler choose */
    double idle_watts, busy_watts;
    char node_name[256];
    double price, carbon;
    char currency[16];
    char sensors[128];
    char energy_metric[256];
    char metric_plugins[512];
    bool filter;
    int64_t filter_threshold_ns, filter_calls;
    char filter_file[PATH_MAX];
    wp_mpitrace_settings mpitrace;
} wp_settings;

typedef enum {
    WP_SETTING_FLAG,
    WP_SETTING_TEXT,
    WP_SETTING_PATH,
    WP_SETTING_NUMBER,
    WP_SETTING_DURATION,
    WP_SETTING_MEASURES,
    WP_SETTING_LIST, /* text, whose items its user checks */
    WP_SETTING_INTEGER,
    WP_SETTING_SECONDS /* a duration that needs no unit */
} wp_setting_type;

typedef struct {
    const char *name;  /* the option without its dashes; WATTPATH_NAME is the variable */
    char letter;       /* the short option, if any */
    const char *alias; /* the variables of replaced tools, separated by blanks */
    wp_setting_type type;
    size_t offset, size;
    double least, most;   /* for numbers, and for durations in seconds */
    const char *fallback; /* the default, as a user would type it */
    const char *help;
} wp_setting;

extern const wp_setting wp_setting_table[];
extern const size_t wp_setting_count;

enum { WP_VARIABLE_SIZE = 64 };
void wp_setting_variable(const wp_setting *setting, char variable[WP_VARIABLE_SIZE]);

/*
 * For messages: the variable that has given this member of `settings` its value in this process,
 * or else its WATTPATH_* name.
 */
void wp_setting_origin(const wp_settings *settings, const void *member,
                       char variable[WP_VARIABLE_SIZE]);

/* The word that stands for the value in a usage line; NULL for a flag. */
const char *wp_setting_placeholder(const wp_setting *setting);

/* Stores one value. On failure the setting is unchanged, and `error` says what was expected. */
bool wp_setting_parse(const wp_setting *setting, const char *text, wp_settings *settings,
                      wp_error *error);

/* From now on, wp_settings_load takes relative paths from the present working directory. */
void wp_settings_anchor_here(void);

/* Told of each value that cannot be used. `alias` marks a replaced tool's variable. */
typedef void wp_complaint(void *context, bool alias, const char *message);

/*
 * Defaults, then the environment. A WATTPATH_* variable wins over an alias, and a blank one counts
 * as unset. A bad value leaves the default in place. `complain` may be NULL.
 */
void wp_settings_load(wp_settings *settings, wp_complaint *complain, void *context);
