#include "metrics/host.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "code/loaded.h"
#include "os/limits.h"

#include <dlfcn.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POLL_NS (100 * WP_NS_PER_MS)

/* From outside, it is not yet known whether the program will load the plugins and complain too. */
static WP_PRINTF(2) void complain(wp_metric_host *host, const char *format, ...)
{
    wp_error said, *kept = WP_ARRAY_ADD(host->complaints);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(said.text, sizeof said.text, format, arguments);
    va_end(arguments);
    if (kept)
        *kept = said;
    if (!host->is_outside && host->rank == 0)
        wp_warn("%s", said.text);
}

static uint64_t monotonic_ticks(void)
{
    return (uint64_t)wp_monotonic_ns();
}

static char *next_token(char **rest)
{
    const char *separators = getenv("SCOREP_METRIC_PLUGINS_SEP");
    char *token;
    while ((token = strsep(rest, separators && *separators ? separators : ",")))
        if (*(token = wp_trim(token)))
            break;
    return token;
}

/* The library path comes first, as in Score-P, and then wattpath's own plugins. */
static void *open_library(const char *name, wp_error *error)
{
    char path[PATH_MAX];
    void *library = wp_path(path, "lib%s.so", name) ? dlopen(path, RTLD_NOW) : NULL;
    if (library)
        return library;
    wp_fail(error, "%s", dlerror());
    wp_loaded_file own;
    if (wp_loaded_file_at((void *)open_library, &own) &&
        wp_path(path, "%s/../lib/lib%s.so", dirname(own.path), name))
        library = dlopen(path, RTLD_NOW);
    dlerror();
    return library;
}

static bool is_complete(const wp_metric_plugin *plugin)
{
    bool reads = plugin->delivery == WP_STRICTLY_SYNC ? plugin->get_current_value != NULL
                 : plugin->delivery == WP_SYNC        ? plugin->get_optional_value != NULL
                                                      : plugin->get_all_values != NULL;
    return reads && plugin->initialize && plugin->finalize && plugin->get_event_info &&
           plugin->add_counter && plugin->scope <= WP_ONCE && plugin->delivery <= WP_ASYNC;
}

static bool load(wp_metric_host *host, const char *name, wp_error *error)
{
    wp_metric_plugin *plugin = &host->plugins[host->plugin_count];
    char symbol[128];
    snprintf(symbol, sizeof symbol, "SCOREP_MetricPlugin_%s_get_info", name);
    void *library = open_library(name, error);
    if (!library)
        return false;
    wp_metric_plugin (*entry)(void) = (wp_metric_plugin(*)(void))dlsym(library, symbol);
    if (!entry)
        return wp_fail(error, "%s", dlerror());
    *plugin = entry();
    host->remark_sources[host->plugin_count] =
        (wp_remark_source *)dlsym(library, "wattpath_plugin_remark");
    dlerror();
    if (!is_complete(plugin))
        return wp_fail(error, "it lacks a function that its kind needs");
    if (host->is_outside && plugin->scope < WP_PER_HOST)
        return wp_fail(error,
                       "it measures its own process, and so needs a program with MPI or OpenMP");
    if (plugin->version < WP_METRIC_PLUGIN_VERSION)
        plugin->synchronize = NULL;
    if (plugin->set_clock_function)
        plugin->set_clock_function(monotonic_ticks);
    if (plugin->initialize() == 0)
        return true;
    plugin->finalize();
    return wp_fail(error, "it did not start");
}

static bool is_responsible(const wp_metric_host *host, const wp_metric_plugin *plugin)
{
    return plugin->scope == WP_ONCE ? host->rank == 0
                                    : plugin->scope != WP_PER_HOST || host->leads_node;
}

static void add_metric(wp_metric_host *host, const char *plugin_name,
                       const wp_metric_plugin *plugin, const wp_metric_properties *given)
{
    for (size_t i = 0; i < host->metrics.count; i++)
        if (host->metrics.items[i].plugin == plugin &&
            strcmp(host->metrics.items[i].series.summary.name, given->name) == 0)
            return;
    int32_t id = plugin->add_counter(given->name);
    wp_hosted_metric *metric = id < 0 ? NULL : WP_ARRAY_ADD(host->metrics);
    if (!metric) {
        complain(host, "the metric plugin %s did not add %.200s", plugin_name, given->name);
        return;
    }
    double scale = pow(given->base == WP_BASE_BINARY ? 2 : 10, (double)given->exponent);
    *metric = (wp_hosted_metric){plugin, id, given->base, given->exponent,
                                 .series = {given->mode, given->type, scale}};
    wp_metric_summary *summary = &metric->series.summary;
    wp_copy_text(summary->plugin, sizeof summary->plugin, plugin_name);
    wp_copy_text(summary->name, sizeof summary->name, given->name);
    wp_copy_text(summary->unit, sizeof summary->unit, given->unit ? given->unit : "#");
    summary->rank = host->rank;
    summary->scope = plugin->scope;
}

static void add_metrics(wp_metric_host *host, const char *name, const wp_metric_plugin *plugin)
{
    char variable[80];
    snprintf(variable, sizeof variable, "SCOREP_METRIC_%s", name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    const char *text = getenv(variable);
    char *list = strdup(text ? text : ""), *rest = list;
    size_t tokens = 0, refused = 0;
    for (char *token; (token = next_token(&rest)); tokens++) {
        wp_metric_properties *found = plugin->get_event_info(token);
        for (wp_metric_properties *given = found; given && given->name; given++) {
            if (host->metrics.count == WP_METRIC_LIMIT)
                refused++;
            else if (is_responsible(host, plugin))
                add_metric(host, name, plugin, given);
            free(given->name);
        }
        free(found);
    }
    free(list);
    if (!tokens)
        complain(host, "the metric plugin %s has nothing to record: %s is empty", name, variable);
    if (refused)
        complain(host, "%zu metrics of %s are left out: the limit is %d", refused, name,
                 WP_METRIC_LIMIT);
}

static void load_plugins(wp_metric_host *host)
{
    char list[sizeof host->settings->metric_plugins], *rest = list;
    const char *names[WP_PLUGIN_LIMIT];
    wp_copy_text(list, sizeof list, host->settings->metric_plugins);
    for (size_t i = 0; i < WP_PLUGIN_LIMIT; i++)
        names[i] = "";
    if (*list && wp_limit_on_threads()) {
        complain(host, "the metric plugins are not used: %s leaves no thread to spare",
                 wp_limit_on_threads());
        return;
    }
    for (char *name; (name = next_token(&rest));) {
        size_t known = 0;
        while (known < host->plugin_count && strcmp(names[known], name) != 0)
            known++;
        if (known < host->plugin_count)
            continue;
        wp_error error = {"there are too many"};
        if (known == WP_PLUGIN_LIMIT || !load(host, name, &error)) {
            complain(host, "the metric plugin %.60s is not used: %.800s", name, error.text);
            continue;
        }
        names[host->plugin_count++] = name;
        add_metrics(host, name, &host->plugins[known]);
    }
}

static void choose_source(wp_metric_host *host)
{
    const char *wanted = host->settings->energy_metric, *fault = "no plugin has it";
    for (size_t i = 0; *wanted && i < host->metrics.count && !host->source_name; i++) {
        wp_series *series = &host->metrics.items[i].series;
        if (strcasecmp(series->summary.name, wanted) != 0)
            continue;
        if (series->summary.scope < WP_PER_HOST)
            fault = "it is of one process, and not of the node";
        else if (series->summary.scope == WP_ONCE && !host->is_only_node)
            fault = "it is recorded once, and the job has several nodes";
        else if (strcasestr(series->summary.name, "MODEL:") == series->summary.name)
            fault = "it is an estimate";
        else if (!(fault = wp_series_prepare_energy(series))) {
            series->curve = &host->curve;
            host->source_name = series->summary.name;
        }
    }
    wp_fail(&host->source_fault, "%s",
            fault ? fault : "it has no samples from the time of the run");
}

static void take(wp_metric_host *host, wp_hosted_metric *metric)
{
    const wp_metric_plugin *plugin = metric->plugin;
    wp_metric_sample one = {0}, *samples = NULL;
    size_t count = 1;
    if (plugin->delivery == WP_STRICTLY_SYNC)
        one.bits = plugin->get_current_value(metric->id);
    else if (plugin->delivery == WP_SYNC)
        count = plugin->get_optional_value(metric->id, &one.bits);
    else if (!(count = plugin->get_all_values(metric->id, &samples)) || !samples)
        count = 0;
    one.ticks = monotonic_ticks();
    const wp_metric_sample *taken = samples ? samples : &one;
    for (size_t i = 0; i < count; i++)
        wp_series_add(&metric->series, (int64_t)WP_MIN(taken[i].ticks, INT64_MAX / 2),
                      taken[i].bits);
    if (count && host->listener)
        host->listener(metric, taken, count);
    free(samples);
}

/* A thread's metric is read only on that thread, so only as the run begins and ends. */
static void poll_metrics(void *context)
{
    wp_metric_host *host = context;
    bool is_own_thread = pthread_equal(pthread_self(), host->thread);
    for (size_t i = 0; i < host->metrics.count && !host->is_forsaken; i++) {
        wp_hosted_metric *metric = &host->metrics.items[i];
        if (metric->plugin->delivery != WP_ASYNC &&
            (is_own_thread || metric->plugin->scope != WP_PER_THREAD))
            take(host, metric);
    }
}

static void synchronize(wp_metric_host *host, wp_metric_sync point)
{
    for (size_t i = 0; i < host->plugin_count; i++) {
        const wp_metric_plugin *plugin = &host->plugins[i];
        bool is_used = !is_responsible(host, plugin);
        for (size_t k = 0; k < host->metrics.count; k++)
            is_used |= host->metrics.items[k].plugin == plugin;
        if (plugin->synchronize && is_used)
            plugin->synchronize(is_responsible(host, plugin), point);
    }
}

void wp_host_start(wp_metric_host *host)
{
    host->thread = pthread_self();
    load_plugins(host);
    choose_source(host);
    synchronize(host, host->has_mpi ? WP_SYNC_BEGIN_MPP : WP_SYNC_BEGIN);
    bool polls = false;
    for (size_t i = 0; i < host->metrics.count; i++) {
        host->metrics.items[i].series.last_ns = wp_monotonic_ns();
        polls |= host->metrics.items[i].plugin->delivery != WP_ASYNC;
    }
    int64_t interval_ns = host->settings->interval_ns;
    if (polls)
        wp_periodic_start(&host->sampler, interval_ns ? interval_ns : POLL_NS, poll_metrics, host);
}

void wp_host_stop(wp_metric_host *host)
{
    if (atomic_exchange(&host->is_stopped, true))
        return;
    for (size_t i = 0; host->is_outside && i < host->complaints.count; i++)
        wp_warn("%s", host->complaints.items[i].text);
    wp_periodic_stop(&host->sampler);
    synchronize(host, WP_SYNC_END);
    for (size_t i = host->metrics.count; i-- > 0;)
        if (host->metrics.items[i].plugin->delivery >= WP_ASYNC_EVENT)
            take(host, &host->metrics.items[i]);
    for (size_t i = 0; i < host->plugin_count; i++) {
        const char *text = host->remark_sources[i] ? host->remark_sources[i]() : "";
        wp_error *remark = *text ? WP_ARRAY_ADD(host->remarks) : NULL;
        if (remark)
            wp_fail(remark, "%s", text);
    }
}

void wp_host_forsake(wp_metric_host *host)
{
    host->is_stopped = host->is_forsaken = true;
}

void wp_host_end_plugins(wp_metric_host *host)
{
    wp_periodic_stop(&host->sampler);
    while (host->plugin_count && !host->is_forsaken)
        host->plugins[--host->plugin_count].finalize();
}

bool wp_host_supply(wp_metric_host *host, wp_meter *meter, wp_error *note)
{
    const char *wanted = host->settings->energy_metric;
    return !*wanted || !meter ||
           (host->source_name && wp_meter_adopt(meter, host->source_name, &host->curve)) ||
           wp_fail(note, "The metric %s is not the source of energy: %.200s.", wanted,
                   host->source_fault.text);
}

void wp_host_release(wp_metric_host *host)
{
    wp_host_end_plugins(host);
    free(host->remarks.items);
    free(host->complaints.items);
    free(host->metrics.items);
    free(host->curve.points.items);
    *host = (wp_metric_host){0};
}
