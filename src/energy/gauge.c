#include "energy/gauge.h"

#include "energy/counters/sensor.h"

/* RAPL advances every millisecond, so a counter this quiet has stopped, unless it is slow. */
#define SILENCE_NS (500 * WP_NS_PER_MS)
/* No counter that wraps sees more. A fall that needs more to be a wrap is a reset. */
#define IMPOSSIBLE_WRAP_WATTS 5000.0
/* No node uses more. */
#define IMPOSSIBLE_WATTS 100000.0
#define HIGH_WATTS 1000.0
#define SUSPENDED_SECONDS 5

wp_gauge wp_gauge_of(const wp_counter *counter)
{
    return (wp_gauge){counter->range_uj, counter->refresh_ns, counter->gives_power};
}

static void add_gap(wp_gauge *gauge, int64_t now_ns, wp_gap_kind kind)
{
    if (gauge->gap_count++ == 0) {
        gauge->gap_begin_ns = gauge->changed_ns;
        gauge->gap_kind = kind;
        gauge->gap_cause = gauge->failure;
    }
    gauge->gap_ns += now_ns - gauge->changed_ns;
}

static void add_silence(wp_gauge *gauge, int64_t now_ns)
{
    add_gap(gauge, now_ns, gauge->failure ? WP_GAP_UNREADABLE : WP_GAP_FROZEN);
}

bool wp_gauge_is_silent(const wp_gauge *gauge, int64_t now_ns)
{
    return now_ns - gauge->changed_ns > WP_MAX(SILENCE_NS, 5 * gauge->refresh_ns) &&
           (gauge->failure || gauge->repeated);
}

static double energy_since_last(wp_gauge *gauge, int64_t now_ns, int64_t reading_uj)
{
    double seconds = wp_seconds((double)(now_ns - gauge->changed_ns));
    double range_j = (double)gauge->range_uj / 1e6;
    /* One that is back above where it fell from has had a glitch, and was not reset after all. */
    int64_t from_uj =
        gauge->fell_from && reading_uj >= gauge->fell_from ? gauge->fell_from : gauge->last;
    double joules = (double)(reading_uj - from_uj) / 1e6;
    bool fell = joules < 0;
    if (fell)
        joules += range_j;
    double most_j = fell ? IMPOSSIBLE_WRAP_WATTS * WP_MAX(seconds, 0.05)
                         : IMPOSSIBLE_WATTS * WP_MAX(seconds, 1);
    gauge->fell_from = 0;
    if (joules < 0 || joules > most_j) {
        gauge->fell_from = fell ? gauge->last : 0;
        add_gap(gauge, now_ns, WP_GAP_RESET);
        return 0;
    }
    /* What it shows after a gap is kept: the true energy is at least that. */
    if (wp_gauge_is_silent(gauge, now_ns))
        add_silence(gauge, now_ns);
    else if (seconds > SUSPENDED_SECONDS && range_j > 0 && seconds * HIGH_WATTS > range_j)
        add_gap(gauge, now_ns, WP_GAP_UNWATCHED);
    return joules;
}

/* Unlike a counter, a power sensor cannot tell afterwards what happened in a gap. */
static double integrate_since_last(wp_gauge *gauge, int64_t now_ns, int64_t power_uw)
{
    double seconds = wp_seconds((double)(now_ns - gauge->changed_ns));
    if (wp_gauge_is_silent(gauge, now_ns))
        add_silence(gauge, now_ns);
    else if (seconds > SUSPENDED_SECONDS)
        add_gap(gauge, now_ns, WP_GAP_UNSAMPLED);
    else
        return seconds * ((double)gauge->last + (double)power_uw) / 2e6;
    return 0;
}

bool wp_gauge_update(wp_gauge *gauge, int64_t now_ns, int failure, int64_t reading, double *joules)
{
    /* Some meters show all ones when they do not know. */
    if (!failure && gauge->integrates && (double)reading > IMPOSSIBLE_WATTS * 1e6)
        failure = ERANGE;
    if (failure) {
        gauge->failure = failure;
        return false;
    }
    if (gauge->integrates ? reading == 0 : gauge->started && reading == gauge->last) {
        gauge->repeated = true;
        return false;
    }
    *joules = 0;
    if (gauge->started)
        *joules = gauge->integrates ? integrate_since_last(gauge, now_ns, reading)
                                    : energy_since_last(gauge, now_ns, reading);
    else if (gauge->failure || gauge->repeated)
        add_silence(gauge, now_ns);
    gauge->seen_j += *joules;
    gauge->started = true;
    gauge->last = reading;
    gauge->changed_ns = now_ns;
    gauge->repeated = false;
    gauge->failure = 0;
    return true;
}

bool wp_gauge_read(wp_gauge *gauge, const wp_counter *counter, int64_t now_ns, double *joules)
{
    int64_t reading = 0;
    int failure = wp_counter_read(counter, &reading);
    return wp_gauge_update(gauge, now_ns, failure, reading, joules);
}

void wp_gauge_finish(wp_gauge *gauge, int64_t now_ns)
{
    bool had_no_time = !gauge->failure && now_ns < 2 * gauge->refresh_ns;
    /* No later reading will make up for those, however slow the sensor is. */
    bool ends_unread = (gauge->failure || (gauge->integrates && gauge->repeated)) &&
                       now_ns - gauge->changed_ns > SILENCE_NS;
    if ((gauge->seen_j <= 0 && !had_no_time) || ends_unread || wp_gauge_is_silent(gauge, now_ns))
        add_silence(gauge, now_ns);
}

const char *wp_gauge_gap_reason(const wp_gauge *gauge)
{
    switch (gauge->gap_kind) {
    case WP_GAP_UNREADABLE:
        return wp_is_refusal(gauge->gap_cause) ? "was not permitted" : "could not be read";
    case WP_GAP_FROZEN:
        return "was frozen";
    case WP_GAP_RESET:
        return "was reset";
    case WP_GAP_UNSAMPLED:
        return "was not read while the job was stopped";
    case WP_GAP_UNWATCHED:
        break;
    }
    return "may have wrapped while the job was stopped";
}
