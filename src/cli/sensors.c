/* wattpath sensors */
#include "cli/command.h"

#include "analysis/parts/words.h"
#include "base/text.h"
#include "cli/load_test/calibrate.h"
#include "cli/load_test/check.h"
#include "energy/counters/sensor.h"
#include "energy/gauge.h"
#include "energy/power_model.h"
#include "energy/sensors/list.h"

#include <stdlib.h>
#include <string.h>

/* Short enough to seem immediate. A counter that moves in slow steps is watched for longer. */
#define WATCH_NS (200 * WP_NS_PER_MS)

enum { NAME_COLUMNS = 24 };

static void read_counters(const wp_sensors *sensors, wp_gauge *gauges, int64_t now_ns)
{
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        if (now_ns == 0)
            gauges[i] = wp_gauge_of(counter);
        wp_gauge_read(&gauges[i], counter, now_ns, &(double){0});
    }
}

static wp_figure say_state(const wp_gauge *gauge)
{
    if (wp_is_refusal(gauge->failure))
        return (wp_figure){"not permitted"};
    if (gauge->failure)
        return (wp_figure){"unreadable"};
    if (gauge->seen_j <= 0)
        return (wp_figure){"not advancing"};
    return wp_say_amount(gauge->seen_j / wp_seconds((double)gauge->changed_ns), "W");
}

static wp_sentence say_role(const wp_counter *counter, bool packages_work)
{
    wp_sentence role = {0};
    if (counter->role == WP_ROLE_PACKAGE && __builtin_popcountll(counter->packages) == 1)
        wp_say(&role, "counted for threads on package %d", __builtin_ctzll(counter->packages));
    else if (counter->role == WP_ROLE_PACKAGE)
        wp_say(&role, "counted for all threads");
    else if (counter->role != WP_ROLE_BESIDE)
        wp_say(&role, "already in %s", counter->within);
    else if (counter->part == WP_PART_NODE && !packages_work)
        wp_say(&role, "the total, for lack of a package's");
    else if (counter->part == WP_PART_GPU)
        wp_say(&role, "in the total if used");
    else
        wp_say(&role, "beside the factors");
    if (counter->role == WP_ROLE_BESIDE && *counter->within)
        wp_say(&role, "; in %s", counter->within);
    return role;
}

static void print_counter(const wp_counter *counter, const wp_gauge *gauge, bool packages_work)
{
    fputs("  ", stdout);
    int unused = wp_print_within(stdout, counter->name, NAME_COLUMNS);
    printf("%*s %13s  ", unused, "", say_state(gauge).text);
    wp_print_within(stdout, say_role(counter, packages_work).text,
                    WP_SCREEN_COLUMNS - NAME_COLUMNS - 18);
    putchar('\n');
}

static int64_t watch_ns(const wp_sensors *sensors)
{
    int64_t longest_ns = WATCH_NS;
    for (size_t i = 0; i < sensors->counters.count; i++)
        if (!sensors->counters.items[i].gives_power && sensors->counters.items[i].refresh_ns)
            longest_ns =
                WP_MAX(longest_ns,
                       WP_MAX(WP_NS_PER_S, sensors->counters.items[i].refresh_ns) + WATCH_NS / 2);
    return longest_ns;
}

/* Which of the counters that a run would count are working. */
typedef struct {
    bool packages, node;
} working_counters;

static working_counters print_counters(const wp_sensors *sensors)
{
    wp_gauge *gauges = calloc(sensors->counters.count, sizeof *gauges);
    if (!gauges)
        wp_refuse(WP_EXIT_FAILURE, "out of memory");
    int64_t start_ns = wp_monotonic_ns();
    read_counters(sensors, gauges, 0);
    wp_sleep_ns(watch_ns(sensors));
    read_counters(sensors, gauges, wp_monotonic_ns() - start_ns);

    working_counters working = {0};
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        working.packages |= counter->role == WP_ROLE_PACKAGE && gauges[i].seen_j > 0;
        working.node |= counter->part == WP_PART_NODE && gauges[i].seen_j > 0;
    }
    for (size_t i = 0; i < sensors->counters.count; i++) {
        const wp_counter *counter = &sensors->counters.items[i];
        if (i == 0 || counter->sensor != counter[-1].sensor)
            puts(counter->sensor->title);
        print_counter(counter, &gauges[i], working.packages);
    }
    putchar('\n');
    free(gauges);
    return working;
}

static void print_problems(const wp_sensors *sensors)
{
    for (size_t i = 0; i < sensors->problems.count; i++) {
        char lead[32];
        snprintf(lead, sizeof lead, "  %-19s", sensors->problems.items[i].sensor->title);
        fputs(i ? "" : "Unavailable\n", stdout);
        wp_print_paragraph(stdout, lead, sensors->problems.items[i].reason);
    }
    fputs(sensors->problems.count ? "\n" : "", stdout);
}

static void say_calibration(void *sentence, const char *path, const char *fault)
{
    if (fault)
        wp_say(sentence, " %s is damaged and ignored: %s.", path, fault);
    else
        wp_say(sentence, " The calibration is %s.", path);
}

static void print_estimate(const wp_settings *settings, const wp_topology *topology, bool is_used)
{
    wp_sentence files = {0}, text = {0};
    wp_power_model model = wp_power_model_traced(settings, topology, say_calibration, &files);
    wp_say(&text, "%s %g W for a busy core and %g W for an idle one. The watts are %s",
           is_used ? "The estimate takes" : "Without a sensor, the estimate would take",
           model.power.busy_watts, model.power.idle_watts, model.origin);
    if (model.most > 0)
        wp_say(&text, ", and the range is %g to %g times the estimate", model.least, model.most);
    wp_say(&text, ".%s", files.text);
    if (is_used)
        wp_say(&text, " --busy-watts and --idle-watts of 'wattpath run' set others.");
    wp_print_paragraph(stdout, "", text.text);
}

static void list_sensors(const wp_settings *settings)
{
    wp_sensors sensors;
    wp_sensors_discover(&sensors, settings->sysfs, settings->sensors);
    working_counters working =
        sensors.counters.count ? print_counters(&sensors) : (working_counters){0};
    print_problems(&sensors);
    if (working.packages)
        puts("Energy on this node is measured.");
    else if (working.node)
        puts("This node's total is measured, and shared out by an estimate from CPU time.");
    else
        puts("Energy on this node is estimated from CPU time.");
    print_estimate(settings, &sensors.topology, !working.packages);
    wp_sensors_release(&sensors);
}

enum { CHECK, CALIBRATE, PHASE };

static bool is_given(const wp_arguments *arguments, unsigned which)
{
    return arguments->switches & 1U << which;
}

/* 0 if it is not given. */
static int64_t chosen_phase_ns(const wp_arguments *arguments)
{
    int64_t phase_ns;
    if (!is_given(arguments, PHASE))
        return 0;
    if (!is_given(arguments, CHECK) && !is_given(arguments, CALIBRATE))
        wp_refuse(WP_EXIT_REFUSED, "--phase needs --check or --calibrate");
    if (!wp_parse_duration(arguments->values[PHASE], WP_NS_PER_S, &phase_ns) ||
        phase_ns < WP_NS_PER_S / 10 || phase_ns > 600 * WP_NS_PER_S)
        wp_refuse(WP_EXIT_REFUSED, "--phase '%.200s': expected a duration from 0.1s to 600s",
                  arguments->values[PHASE]);
    return phase_ns;
}

static int run_sensors(wp_arguments *arguments)
{
    const wp_settings *settings = &arguments->settings;
    wp_error error;
    if (arguments->operand_count)
        wp_refuse(WP_EXIT_REFUSED, "unexpected '%.200s'; see 'wattpath sensors --help'",
                  arguments->operands[0]);
    if (is_given(arguments, CHECK) && is_given(arguments, CALIBRATE))
        wp_refuse(WP_EXIT_REFUSED, "give either --check or --calibrate");
    if (!wp_sensors_check_choice(settings->sensors, &error))
        wp_refuse(WP_EXIT_REFUSED, "%s", error.text);
    int64_t phase_ns = chosen_phase_ns(arguments);
    bool done = true;
    if (is_given(arguments, CHECK))
        done = wp_check_sensors(settings, phase_ns, &error);
    else if (is_given(arguments, CALIBRATE))
        done = wp_calibrate_node(settings, phase_ns, &error);
    else
        list_sensors(settings);
    int status = wp_finish_output();
    if (!done)
        wp_refuse(WP_EXIT_FAILURE, "%s%s",
                  is_given(arguments, CHECK) ? "" : "cannot calibrate: ", error.text);
    return status;
}

static const wp_switch switches[] = {
    [CHECK] = {"check", "test all sensors, idle and under load, and print a record"},
    [CALIBRATE] = {"calibrate", "measure and save the estimate's watts for this kind of node"},
    [PHASE] = {"phase", "time for each phase of those (default: 2s and 10s)", "DURATION"},
    {NULL},
};

const wp_command wp_sensors_command = {
    .name = "sensors",
    .usage = "[--check | --calibrate] [OPTION...]",
    .purpose = "List this node's energy counters, and why others are unavailable",
    .switches = switches,
    .settings = "sysfs sensors calibration",
    .main = run_sensors,
};
