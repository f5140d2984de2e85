#include "format/results/meter_records.h"

#include <math.h>

static int64_t microjoules(double joules)
{
    return llround(joules * 1e6);
}

void wp_write_thread(wp_writer *writer, int64_t useful_ns, const wp_meter *meter, size_t thread)
{
    wp_thread_energy energy = meter ? wp_meter_result(meter, thread) : (wp_thread_energy){0};
    wp_write(writer,
             &(wp_record){WP_RECORD_THREAD, .thread = {useful_ns, microjoules(energy.useful_j),
                                                       microjoules(energy.waiting_j)}});
}

static const char *gap_reason(const wp_meter *meter, const wp_gauge *gauge)
{
    bool is_too_long = gauge->gap_kind == WP_GAP_UNWATCHED || gauge->gap_kind == WP_GAP_UNSAMPLED;
    return meter->reads_only_ends && is_too_long ? "was read only at the start and the end"
                                                 : wp_gauge_gap_reason(gauge);
}

static void write_counter(wp_writer *writer, const wp_meter *meter, size_t index, bool explained)
{
    const wp_counter *counter = &meter->sensors.counters.items[index];
    const wp_gauge *gauge = &meter->counters[index].gauge;
    const wp_account *account = &meter->counters[index].account;
    if (!wp_counter_is_reported(counter))
        return;
    int64_t shared_uj = microjoules(wp_account_shared_j(account));
    int64_t counted_uj = *meter->adopted.name ? 0 : shared_uj;
    int64_t beside_uj = microjoules(wp_account_unshared_j(account)) + shared_uj - counted_uj;
    if (gauge->seen_j > 0)
        wp_write(writer, &(wp_record){WP_RECORD_COUNTER,
                                      .counter = {counter->name, counted_uj, beside_uj}});
    if (gauge->gap_count && (gauge->started || !explained))
        wp_write(writer,
                 &(wp_record){WP_RECORD_GAP,
                              .gap = {counter->name, gap_reason(meter, gauge),
                                      meter->measured && wp_meter_counts(meter, counter),
                                      gauge->gap_begin_ns, gauge->gap_ns, gauge->gap_count}});
}

/* A package with threads and no counter would otherwise pass for one that used nothing. */
static void write_uncovered_packages(wp_writer *writer, const wp_meter *meter)
{
    wp_packages uncovered = meter->measured ? meter->occupied : 0;
    for (size_t i = 0; i < meter->sensors.counters.count; i++)
        if (meter->sensors.counters.items[i].role == WP_ROLE_PACKAGE &&
            meter->sensors.counters.items[i].part == WP_PART_PACKAGE)
            uncovered &= ~meter->sensors.counters.items[i].packages;
    for (int package = 0; package < WP_MAX_PACKAGES; package++) {
        if (!(uncovered & wp_package_bit(package)))
            continue;
        char name[WP_COUNTER_NAME_SIZE];
        snprintf(name, sizeof name, "package-%d", package);
        wp_write(writer, &(wp_record){WP_RECORD_GAP,
                                      .gap = {name, "had no counter", true, 0, meter->now_ns, 1}});
    }
}

static void write_adopted(wp_writer *writer, const wp_meter *meter)
{
    const char *name = meter->adopted.name;
    int64_t counted_uj = microjoules(wp_account_shared_j(&meter->adopted.account));
    wp_write(writer, &(wp_record){WP_RECORD_COUNTER, .counter = {name, counted_uj, 0}});
    if (meter->adopted.gap_ns > 0)
        wp_write(writer, &(wp_record){WP_RECORD_GAP, .gap = {name, "had no samples", true, 0,
                                                             meter->adopted.gap_ns, 1}});
    char note[WP_COUNTER_NAME_SIZE + 64];
    snprintf(note, sizeof note, "Energy is that of the metric %s.", name);
    wp_write_note(writer, note);
}

void wp_write_energy(wp_writer *writer, const wp_meter *meter)
{
    if (!meter || meter->exhausted)
        return;
    wp_write(writer, &(wp_record){
                         WP_RECORD_ENERGY,
                         .energy = {meter->measured, llround(meter->power.idle_watts * 1e3),
                                    llround(meter->power.busy_watts * 1e3), meter->others_cpu_ns}});
    bool forbidden = false;
    for (size_t i = 0; i < meter->sensors.problems.count; i++) {
        const wp_sensor_problem *problem = &meter->sensors.problems.items[i];
        bool is_replaced = problem->advice_at && *meter->adopted.name;
        if ((problem->forbidden && !is_replaced) || problem->is_given_up)
            wp_write_note(writer, problem->reason);
        forbidden |= problem->forbidden;
    }
    for (size_t i = 0; i < meter->sensors.counters.count; i++)
        write_counter(writer, meter, i, forbidden && !meter->measured);
    (*meter->adopted.name ? write_adopted : write_uncovered_packages)(writer, meter);
}

void wp_write_power(wp_writer *writer, const wp_meter *meter)
{
    if (!meter || meter->exhausted)
        return;
    const wp_curve *course = meter->measured ? &meter->sensed_course : &meter->estimated_course;
    for (size_t i = 1; i < course->points.count; i++) {
        const wp_curve_point *end = &course->points.items[i];
        wp_write(writer, &(wp_record){WP_RECORD_POWER,
                                      .power = {end[-1].time_ns, end->time_ns,
                                                microjoules(end->joules - end[-1].joules)}});
    }
}
