#include "metrics/plugin_kit.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "launch/launcher.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static struct {
    const char *name, *variable;
    wp_log_level level;
} plugin = {"", "", WP_LOG_WARN};

wp_host_clock *wp_plugin_clock;

void wp_plugin_set_clock(wp_host_clock *clock)
{
    wp_plugin_clock = clock;
}

void wp_plugin_start(const char *name, const char *variable)
{
    static const struct {
        const char *word;
        wp_log_level level;
    } levels[] = {{"trace", WP_LOG_DEBUG}, {"debug", WP_LOG_DEBUG},  {"info", WP_LOG_INFO},
                  {"warn", WP_LOG_WARN},   {"warning", WP_LOG_WARN}, {"error", WP_LOG_ERROR},
                  {"fatal", WP_LOG_FATAL}};
    plugin.name = name;
    plugin.variable = variable;
    plugin.level = WP_LOG_WARN;
    char word[32];
    if (!wp_plugin_setting("VERBOSE", word, sizeof word))
        return;
    for (size_t i = 0; i < WP_COUNT_OF(levels); i++)
        if (strcasecmp(word, levels[i].word) == 0) {
            plugin.level = levels[i].level;
            return;
        }
    wp_plugin_log(WP_LOG_WARN,
                  "ignoring %s_VERBOSE=%s: expected trace, debug, info, warn, error or fatal",
                  variable, word);
}

bool wp_plugin_setting(const char *suffix, char *value, size_t size)
{
    char variable[128];
    snprintf(variable, sizeof variable, "%s_%s", plugin.variable, suffix);
    const char *text = getenv(variable);
    wp_copy_text(value, size, text ? text + strspn(text, " \t\r\n") : "");
    return *wp_trim(value);
}

bool wp_plugin_duration(const char *suffix, int64_t bare_unit_ns, int64_t least_ns, int64_t most_ns,
                        int64_t *duration_ns)
{
    char text[64];
    int64_t given_ns;
    if (!wp_plugin_setting(suffix, text, sizeof text))
        return false;
    bool good = wp_parse_duration(text, bare_unit_ns, &given_ns) && least_ns <= given_ns &&
                given_ns <= most_ns;
    if (good)
        *duration_ns = given_ns;
    else
        wp_plugin_log(WP_LOG_WARN, "ignoring %s_%s=%s: expected a duration from %g s to %g s",
                      plugin.variable, suffix, text, wp_seconds((double)least_ns),
                      wp_seconds((double)most_ns));
    return good;
}

void wp_plugin_say(bool is_local, wp_log_level level, const char *format, ...)
{
    char text[880], host[64] = "";
    if (level < plugin.level || (!is_local && !wp_launch_speaks()))
        return;
    if (is_local)
        gethostname(host, sizeof host - 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wp_warn("%s%s%s: %s", plugin.name, *host ? " on " : "", host, text);
}

void wp_metric_list_add(wp_metric_list *list, const char *name, const char *description,
                        const char *unit, wp_metric_mode mode)
{
    char *copy = strdup(name);
    wp_metric_properties *added = copy ? WP_ARRAY_ADD(*list) : NULL;
    if (added)
        *added = (wp_metric_properties){
            copy, (char *)description, mode, WP_VALUE_DOUBLE, WP_BASE_DECIMAL, 0, (char *)unit};
    else
        free(copy);
}

wp_metric_properties *wp_metric_list_finish(wp_metric_list *list)
{
    if (!WP_ARRAY_ADD(*list) && list->count) {
        free(list->items[list->count - 1].name);
        list->items[list->count - 1].name = NULL;
    }
    return list->items;
}
