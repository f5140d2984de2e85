#include "compat/metricq/options.h"

#include "base/clock.h"
#include "base/text.h"
#include "metrics/plugin_kit.h"

#include <inttypes.h>

#define HOUR_NS (3600 * WP_NS_PER_S)

static int64_t integer(const char *suffix, int64_t least, int64_t most, int64_t usual)
{
    char text[64];
    int64_t value;
    if (!wp_plugin_setting(suffix, text, sizeof text))
        return usual;
    if (wp_parse_integer(text, &value) && least <= value && value <= most)
        return value;
    wp_plugin_log(WP_LOG_WARN,
                  "ignoring " WP_METRICQ_VARIABLE "_%s=%s: expected a whole number from %" PRId64
                  " to %" PRId64,
                  suffix, text, least, most);
    return usual;
}

static wp_sync_settings read_sync(void)
{
    const wp_sync_settings usual = {11, WP_NS_PER_MS, 5 * WP_NS_PER_US, 2 * WP_NS_PER_S};
    wp_sync_settings sync = usual;
    sync.exponent =
        (int)integer("SYNC_EXPONENT", WP_LEAST_EXPONENT, WP_MOST_EXPONENT, usual.exponent);
    if (sync.exponent < 5)
        wp_plugin_log(WP_LOG_WARN,
                      WP_METRICQ_VARIABLE "_SYNC_EXPONENT=%d makes a pattern too short to be told "
                                          "from its own side lobes; use 5 or more",
                      sync.exponent);
    wp_plugin_duration("SYNC_QUANTUM", WP_NS_PER_S, 10 * WP_NS_PER_US, WP_NS_PER_S / 2,
                       &sync.quantum_ns);
    wp_plugin_duration("SYNC_SAMPLING", WP_NS_PER_S, 10, sync.quantum_ns, &sync.sampling_ns);
    wp_plugin_duration("SYNC_TOLERANCE", WP_NS_PER_S, 0, HOUR_NS, &sync.tolerance_ns);
    /* With fewer offsets to compare, noise could pass for a match. */
    sync.tolerance_ns = WP_MAX(sync.tolerance_ns, 32 * sync.quantum_ns);
    if (wp_grid_size(&sync) <= WP_GRID_LIMIT)
        return sync;
    wp_plugin_log(WP_LOG_WARN,
                  "ignoring " WP_METRICQ_VARIABLE
                  "_SYNC_*: they ask for %.0f steps of SYNC_SAMPLING, and the limit is %d",
                  wp_grid_size(&sync), WP_GRID_LIMIT);
    return usual;
}

static bool read_server(wp_address *address)
{
    char url[2048];
    wp_error error = {"it is not set"};
    bool good =
        wp_plugin_setting("SERVER", url, sizeof url) && wp_address_parse(address, url, &error);
    if (!good)
        wp_plugin_log(WP_LOG_ERROR,
                      "there are no metrics, because of " WP_METRICQ_VARIABLE "_SERVER: %.300s",
                      error.text);
    return good;
}

bool wp_metricq_options_read(wp_metricq_options *options)
{
    *options = (wp_metricq_options){.manager.patience_ns = 20 * WP_NS_PER_S, .expiry_ns = HOUR_NS};
    wp_manager *manager = &options->manager;
    if (!read_server(&manager->address))
        return false;
    if (!wp_plugin_setting("TOKEN", manager->token, sizeof manager->token))
        wp_copy_text(manager->token, sizeof manager->token, "sink-scorep");
    wp_plugin_duration("PATIENCE", WP_NS_PER_S, WP_NS_PER_S, HOUR_NS, &manager->patience_ns);
    if (!wp_plugin_duration("TIMEOUT", WP_NS_PER_S, WP_NS_PER_MS, HOUR_NS * 24 * 365,
                            &options->expiry_ns))
        wp_plugin_log(WP_LOG_WARN,
                      "a run of more than 1 hour will have no samples; set " WP_METRICQ_VARIABLE
                      "_TIMEOUT");
    options->average = integer("AVERAGE", 0, INT32_MAX, 0);
    options->sync = read_sync();
    wp_plugin_setting("CORRELATION_FILE", options->correlation_prefix,
                      sizeof options->correlation_prefix);
    return true;
}
