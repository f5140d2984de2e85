#include "compat/dynamic_filtering/options.h"

#include "base/log.h"
#include "base/text.h"
#include "launch/launcher.h"

#include <stdlib.h>
#include <string.h>

static bool parse_method(const char *text, void *method)
{
    /* The original took its relative rule only under the name "dynamic". */
    bool is_relative = strcasecmp(text, "relative") == 0 || strcasecmp(text, "dynamic") == 0;
    *(wp_filter_method *)method = is_relative ? WP_FILTER_RELATIVE : WP_FILTER_ABSOLUTE;
    return is_relative || strcasecmp(text, "absolute") == 0;
}

static bool parse_threshold(const char *text, void *all)
{
    wp_filtering_options *options = all;
    double ticks;
    options->threshold_ticks = options->threshold_ns = 0;
    if (!wp_parse_number(text, &ticks))
        return wp_parse_duration(text, 0, &options->threshold_ns) && options->threshold_ns > 0;
    if (ticks >= 1 && ticks < 0x1p62)
        options->threshold_ticks = (int64_t)ticks;
    return (double)options->threshold_ticks == ticks && ticks > 0;
}

static bool parse_calls(const char *text, void *calls)
{
    return wp_parse_integer(text, calls) && *(int64_t *)calls > 0;
}

static bool parse_flag(const char *text, void *flag)
{
    return wp_parse_flag(text, flag);
}

static void read_variable(const char *name, bool (*parse)(const char *text, void *value),
                          void *value, const char *fallback, const char *expected)
{
    const char *given = getenv(name);
    char *copy = strdup(given ? given : ""), *text = copy ? wp_trim(copy) : "";
    if (!*text || !parse(text, value)) {
        parse(fallback, value);
        if (*text && wp_launch_speaks())
            wp_warn("ignoring %s='%.200s': expected %s; using %s", name, text, expected, fallback);
    }
    free(copy);
}

static void read_flag(const char *name, bool *flag)
{
    read_variable(name, parse_flag, flag, "false", "true or false");
}

wp_filtering_options wp_filtering_options_read(void)
{
    wp_filtering_options options = {0};
    read_variable(WP_FILTERING_PREFIX "METHOD", parse_method, &options.method, "absolute",
                  "absolute or relative");
    read_variable(WP_FILTERING_PREFIX "THRESHOLD", parse_threshold, &options, "100000",
                  "a whole number of ticks above 0, or a duration such as 10us");
    read_variable(WP_FILTERING_PREFIX "MIN_CALLS", parse_calls, &options.least_calls, "1000",
                  "a whole number above 0");
    read_flag(WP_FILTERING_PREFIX "CONTINUE_DESPITE_FAILURE", &options.continues);
    read_flag(WP_FILTERING_PREFIX "CREATE_REPORT", &options.creates_report);
    read_flag(WP_FILTERING_PREFIX "CREATE_FILTER_FILE", &options.creates_filter_file);
    return options;
}
