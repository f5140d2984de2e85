/* libmeric_plugin.so, which stands in for the MERIC plugin of Score-P. */
#include "base/clock.h"
#include "base/text.h"
#include "compat/meric/recorder.h"
#include "energy/power_model.h"
#include "launch/launcher.h"
#include "metrics/plugin_kit.h"
#include "settings/settings.h"

#include <stdio.h>
#include <string.h>

#define VARIABLE "SCOREP_METRIC_MERIC_PLUGIN"
#define LEAST_INTERVAL_NS (100 * WP_NS_PER_US)
#define MOST_INTERVAL_NS (86400 * WP_NS_PER_S)

enum { SAMPLE_LIMIT = 1 << 21 };

static struct {
    bool discovered;
    wp_settings settings;
    wp_sensors sensors;
    wp_meric_catalogue catalogue;
    wp_meric_recorder recorder;
} meric;

static int64_t choose_interval(void)
{
    int64_t interval_ns = 50 * WP_NS_PER_MS;
    if (!wp_plugin_duration("INTERVAL_US", WP_NS_PER_US, LEAST_INTERVAL_NS, MOST_INTERVAL_NS,
                            &interval_ns) &&
        wp_plugin_duration("INTERVAL_MS", WP_NS_PER_MS, LEAST_INTERVAL_NS, MOST_INTERVAL_NS,
                           &interval_ns) &&
        interval_ns >= 10 * WP_NS_PER_S)
        wp_plugin_log(WP_LOG_WARN,
                      VARIABLE "_INTERVAL_MS asks for a sample every %g s; for %g ms, use " VARIABLE
                               "_INTERVAL_US",
                      wp_seconds((double)interval_ns), wp_seconds((double)interval_ns));
    return interval_ns;
}

static int32_t initialize(void)
{
    wp_plugin_start("meric_plugin", VARIABLE);
    wp_settings_load(&meric.settings, NULL, NULL);
    meric.recorder = (wp_meric_recorder){&meric.sensors, choose_interval(), {0}, SAMPLE_LIMIT};
    return 0;
}

static void discover(void)
{
    if (meric.discovered)
        return;
    meric.discovered = true;
    char domains[256];
    wp_error error;
    wp_plugin_setting("DOMAINS", domains, sizeof domains);
    if (!wp_sensors_check_choice(domains, &error))
        wp_plugin_log(WP_LOG_WARN, VARIABLE "_DOMAINS: %.700s", error.text);
    wp_sensors_discover(&meric.sensors, meric.settings.sysfs, domains);
    meric.recorder.power = wp_power_model_of(&meric.settings, &meric.sensors.topology).power;
    wp_meric_catalogue_make(&meric.catalogue, &meric.sensors);
    for (size_t i = 0; i < meric.sensors.problems.count; i++)
        wp_plugin_log(WP_LOG_INFO, "%s: %s", meric.sensors.problems.items[i].sensor->title,
                      meric.sensors.problems.items[i].reason);
    for (size_t i = 0; i < meric.catalogue.count; i++)
        wp_plugin_log(WP_LOG_INFO, "this node has %s", meric.catalogue.items[i].names[0]);
}

static void explain_unknown(const char *token)
{
    char known[600] = "";
    size_t length = 0, listed = 0;
    for (; listed < meric.catalogue.count && length + WP_MERIC_NAME_SIZE < sizeof known; listed++)
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s",
                                   listed ? ", " : "", meric.catalogue.items[listed].names[0]);
    wp_plugin_log(WP_LOG_WARN, "there is no counter '%.100s'. Known are %s%s", token, known,
                  listed < meric.catalogue.count
                      ? " and more, which " VARIABLE "_VERBOSE=INFO lists"
                      : ". 'wattpath sensors' says why others are missing");
}

static void offer_metric(wp_metric_list *list, const char *name, bool is_model)
{
    wp_metric_list_add(list, name,
                       is_model ? "Energy since the sample before, estimated from CPU time"
                                : "Energy since the sample before",
                       "J", WP_ACCUMULATED_LAST);
}

static wp_metric_properties *get_event_info(char *given)
{
    char copy[256], *token = copy;
    wp_copy_text(copy, sizeof copy, given);
    token = wp_trim(token);
    wp_metric_list list = {0};
    /* Only a node's first rank samples, so the others need not open the sensors. */
    if (*token && wp_launch_from_environment().local_rank > 0) {
        offer_metric(&list, token, false);
    } else if (*token) {
        discover();
        for (size_t i = 0; i < meric.catalogue.count; i++) {
            const char *name = wp_meric_match(&meric.catalogue.items[i], token);
            if (name)
                offer_metric(&list, name, !meric.catalogue.items[i].terms.count);
        }
        if (!list.count)
            explain_unknown(token);
    }
    return wp_metric_list_finish(&list);
}

static void warn_of_missing_terms(const char *total)
{
    bool is_of_node = strncasecmp(total, "TOTAL:", strlen("TOTAL:")) == 0;
    for (size_t i = 0; i < meric.sensors.counters.count; i++) {
        const wp_counter *counter = &meric.sensors.counters.items[i];
        const char *family = counter->sensor->family;
        if (counter->failure && wp_counter_is_reported(counter) &&
            (is_of_node || strncasecmp(total, family, strlen(family)) == 0))
            wp_plugin_log_here(WP_LOG_WARN, "%s may be too low: %s cannot be read", total,
                               counter->name);
    }
}

static int32_t add_counter(char *name)
{
    discover();
    for (size_t i = 0; i < meric.catalogue.count && !strchr(name, '*'); i++) {
        if (!wp_meric_match(&meric.catalogue.items[i], name))
            continue;
        wp_meric_metric *metric = WP_ARRAY_ADD(meric.recorder.metrics);
        if (!metric)
            break;
        metric->offer = &meric.catalogue.items[i];
        if (metric->offer->is_total)
            warn_of_missing_terms(metric->offer->names[0]);
        return (int32_t)meric.recorder.metrics.count - 1;
    }
    return -1;
}

static void synchronize(bool is_responsible, wp_metric_sync point)
{
    if (!is_responsible || !meric.recorder.metrics.count || !wp_plugin_clock)
        return;
    if (point == WP_SYNC_END)
        wp_meric_recorder_stop(&meric.recorder);
    else if (!meric.recorder.readings && !wp_meric_recorder_start(&meric.recorder))
        wp_plugin_log_here(WP_LOG_ERROR, "the sampler did not start, so there are no samples");
}

static uint64_t get_all_values(int32_t id, wp_metric_sample **samples)
{
    if (id < 0 || (size_t)id >= meric.recorder.metrics.count)
        return 0;
    wp_meric_recorder_stop(&meric.recorder);
    wp_meric_metric *metric = &meric.recorder.metrics.items[id];
    uint64_t count = metric->samples.count;
    *samples = metric->samples.items;
    memset(&metric->samples, 0, sizeof metric->samples);
    return count;
}

static void finalize(void)
{
    wp_meric_recorder_release(&meric.recorder);
    wp_meric_catalogue_release(&meric.catalogue);
    wp_sensors_release(&meric.sensors);
    meric.discovered = false;
}

WP_METRIC_PLUGIN_ENTRY(meric_plugin)
{
    return (wp_metric_plugin){WP_METRIC_PLUGIN_VERSION,
                              WP_PER_HOST,
                              WP_ASYNC,
                              UINT64_MAX,
                              initialize,
                              finalize,
                              get_event_info,
                              add_counter,
                              .set_clock_function = wp_plugin_set_clock,
                              .get_all_values = get_all_values,
                              .synchronize = synchronize};
}
