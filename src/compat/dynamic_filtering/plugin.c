/* What Score-P calls: the plugin's life, and the events from which it judges regions. */
#include "base/clock.h"
#include "compat/dynamic_filtering/gate.h"
#include "compat/dynamic_filtering/options.h"
#include "compat/dynamic_filtering/output.h"
#include "compat/dynamic_filtering/substrate.h"
#include "launch/launcher.h"

#include <stdlib.h>

static struct {
    wp_filtering_options options;
    wp_policy policy;
    const wp_substrate_callbacks *host;
    wp_error obstacle;
    _Atomic bool has_failed, has_stopped;
} plugin;

/* Score-P does not tell how long a tick is, so a threshold that is a duration has to wait. */
static void calibrate(uint64_t ticks)
{
    static atomic_flag busy = ATOMIC_FLAG_INIT;
    static _Atomic int64_t next_ns;
    static int64_t first_ns;
    static uint64_t first_ticks;
    int64_t now_ns = wp_monotonic_ns();
    if (now_ns < WP_PEEK(next_ns) || atomic_flag_test_and_set(&busy))
        return;
    if (!first_ns) {
        first_ns = now_ns;
        first_ticks = ticks;
    } else if (ticks > first_ticks && now_ns > first_ns) {
        __int128 threshold =
            (__int128)plugin.options.threshold_ns * (ticks - first_ticks) / (now_ns - first_ns);
        WP_POKE(plugin.policy.threshold, (int64_t)WP_MIN(WP_MAX(threshold, 1), INT64_MAX / 2));
    }
    /* Each estimate spans twice the time of the last, which dilutes any delay in either reading. */
    WP_POKE(next_ns, now_ns + WP_MAX(now_ns - first_ns, 2 * WP_NS_PER_MS));
    atomic_flag_clear(&busy);
}

static void fail(void)
{
    if (atomic_exchange(&plugin.has_failed, true))
        return;
    atomic_store(&plugin.has_stopped, !plugin.options.continues);
    if (wp_launch_speaks())
        wp_warn(
            "dynamic filtering cannot remove instrumentation: %s. %s", plugin.obstacle.text,
            plugin.options.continues
                ? "It goes on finding short functions, for its report and filter file."
                : "It stops here; to have a whole report and filter file, set " WP_FILTERING_PREFIX
                  "CONTINUE_DESPITE_FAILURE.");
}

static void judge(wp_region_timing *timing, uint64_t ticks)
{
    if (plugin.options.threshold_ns)
        calibrate(ticks);
    wp_watched_region *region = timing->region;
    __typeof__(WP_PEEK(region->access)) open = WP_REGION_OPEN;
    if (wp_policy_judge(&plugin.policy, &region->evidence, &timing->batch) &&
        !atomic_compare_exchange_strong(&region->access, &open, WP_REGION_CLOSED) &&
        !wp_gate_is_used())
        fail();
}

static void enter_region(void *location, uint64_t ticks, uint32_t handle, uint64_t *metrics)
{
    (void)location, (void)metrics;
    wp_watched_thread *thread = WP_PEEK(plugin.has_stopped) ? NULL : wp_filtering_this_thread();
    wp_region_timing *timing = thread ? wp_timing_of(thread, handle) : NULL;
    if (!timing)
        return;
    wp_gate_note_enter(thread, timing->region);
    WP_ARRAY_PUSH(thread->open, (wp_open_region){timing, ticks});
}

static void exit_region(void *location, uint64_t ticks, uint32_t handle, uint64_t *metrics)
{
    (void)location, (void)metrics;
    wp_watched_thread *thread = WP_PEEK(plugin.has_stopped) ? NULL : wp_filtering_thread;
    wp_region_timing *timing = thread ? wp_timing_of(thread, handle) : NULL;
    /* It is the last one, but where recording was switched off, or a task has moved. */
    for (size_t i = timing ? thread->open.count : 0; i-- > 0;) {
        if (thread->open.items[i].timing != timing)
            continue;
        thread->open.count = i;
        if (wp_batch_add(&timing->batch, (int64_t)(ticks - thread->open.items[i].began_ticks)))
            judge(timing, ticks);
        return;
    }
}

static int init(void)
{
    plugin.options = wp_filtering_options_read();
    plugin.policy.method = plugin.options.method;
    plugin.policy.threshold = plugin.options.threshold_ticks;
    plugin.policy.least_calls = plugin.options.least_calls;
    if (!wp_filtering_state_open(wp_gate_forget_calls))
        return 1;
    wp_gate_install(&plugin.obstacle);
    return 0;
}

static void set_callbacks(const wp_substrate_callbacks *callbacks, size_t size)
{
    if (size >= sizeof *callbacks)
        plugin.host = callbacks;
    else if (wp_launch_speaks())
        wp_warn("dynamic filtering is off: it needs Score-P 6.0 or later");
}

static uint32_t get_events(int mode, wp_region_event ***table)
{
    static wp_region_event *recording[] = {
        [WP_EVENT_ENTER_REGION] = enter_region, [WP_EVENT_EXIT_REGION] = exit_region};
    static wp_region_event *silent[WP_COUNT_OF(recording)];
    *table = mode == WP_RECORDING_ON ? recording : silent;
    return WP_COUNT_OF(recording);
}

static void new_definition(uint32_t handle, int type)
{
    if (type != WP_HANDLE_TYPE_REGION || !plugin.host ||
        plugin.host->region_paradigm(handle) != WP_PARADIGM_COMPILER)
        return;
    const char *name = plugin.host->region_name(handle);
    const char *symbol = plugin.host->region_symbol(handle);
    if (name)
        wp_watch_region(handle, name, symbol && *symbol ? symbol : name);
}

static bool get_requirement(int flag)
{
    return flag == WP_REQUIRES_DIRECTORY && plugin.options.creates_filter_file;
}

static void write_data(void)
{
    size_t count;
    wp_region_total *totals = plugin.host ? wp_region_totals(&count) : NULL;
    if (totals && plugin.options.creates_report)
        wp_print_filtering_report(totals, count);
    if (totals && plugin.options.creates_filter_file) {
        const char *directory = plugin.host->experiment_directory();
        wp_save_filter_file(totals, count, directory ? directory : ".", plugin.host->rank());
    }
    free(totals);
}

WP_EXPORT wp_substrate_info SCOREP_SubstratePlugin_dynamic_filtering_get_info(void)
{
    return (wp_substrate_info){.version = WP_SUBSTRATE_VERSION,
                               .init = init,
                               .write_data = write_data,
                               .new_definition = new_definition,
                               .get_events = get_events,
                               .set_callbacks = set_callbacks,
                               .get_requirement = get_requirement};
}
