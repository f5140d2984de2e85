#include "compat/dynamic_filtering/options.h"

#include "base/log.h"
#include "base/text.h"
#include "os/launcher.h"

#include <stdlib.h>
#include <string.h>

typedef bool value_parser(const char *text, wp_filtering_options *options);

static bool parse_method(const char *text, wp_filtering_options *options)
{
    /* The original took its relative rule only under the name "dynamic". */
    bool is_relative = strcasecmp(text, "relative") == 0 || strcasecmp(text, "dynamic") == 0;
    options->method = is_relative ? WP_FILTER_RELATIVE : WP_FILTER_ABSOLUTE;
    return is_relative || strcasecmp(text, "absolute") == 0;
}

static bool parse_threshold(const char *text, wp_filtering_options *options)
{
    double ticks;
    options->threshold_ticks = 0;
    if (!wp_parse_number(text, &ticks))
        return wp_parse_duration(text, 0, &options->threshold_ns) && options->threshold_ns > 0;
    if (ticks >= 1 && ticks < 0x1p62)
        options->threshold_ticks = (int64_t)ticks;
    return (double)options->threshold_ticks == ticks && ticks > 0;
}

static bool parse_calls(const char *text, wp_filtering_options *options)
{
    return wp_parse_integer(text, &options->least_calls) && options->least_calls > 0;
}

static bool parse_continue(const char *text, wp_filtering_options *options)
{
    return wp_parse_flag(text, &options->continues);
}

static bool parse_report(const char *text, wp_filtering_options *options)
{
    return wp_parse_flag(text, &options->creates_report);
}

static bool parse_filter_file(const char *text, wp_filtering_options *options)
{
    return wp_parse_flag(text, &options->creates_filter_file);
}

static const struct {
    const char *name;
    value_parser *parse;
    const char *fallback, *expected;
} variables[] = {
    {WP_FILTERING_PREFIX "METHOD", parse_method, "absolute", "absolute or relative"},
    {WP_FILTERING_PREFIX "THRESHOLD", parse_threshold, "100000",
     "a whole number of ticks above 0, or a duration such as 10us"},
    {WP_FILTERING_PREFIX "MIN_CALLS", parse_calls, "1000", "a whole number above 0"},
    {WP_FILTERING_PREFIX "CONTINUE_DESPITE_FAILURE", parse_continue, "false", "true or false"},
    {WP_FILTERING_PREFIX "CREATE_REPORT", parse_report, "false", "true or false"},
    {WP_FILTERING_PREFIX "CREATE_FILTER_FILE", parse_filter_file, "false", "true or false"},
};

wp_filtering_options wp_filtering_options_read(void)
{
    wp_filtering_options options = {0};
    for (size_t i = 0; i < WP_COUNT_OF(variables); i++) {
        const char *given = getenv(variables[i].name);
        char *copy = strdup(given ? given : ""), *text = copy ? wp_trim(copy) : "";
        wp_filtering_options changed = options;
        if (*text && variables[i].parse(text, &changed)) {
            options = changed;
        } else {
            variables[i].parse(variables[i].fallback, &options);
            if (*text && wp_launch_speaks())
                wp_warn("ignoring %s='%.200s': expected %s; using %s", variables[i].name, text,
                        variables[i].expected, variables[i].fallback);
        }
        free(copy);
    }
    return options;
}
