#include "energy/gauge.h"

#include "base/clock.h"

#include <errno.h>

/* RAPL advances every millisecond, so a counter this quiet has stopped. */
#define SILENCE_NS (500 * WP_NS_PER_MS)
/* No one counter sees more. A fall that needs more to be a wrap is a reset. */
#define IMPOSSIBLE_WATTS 5000.0
#define HIGH_WATTS 1000.0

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

static bool fell_silent(const wp_gauge *gauge, int64_t now_ns)
{
    return now_ns - gauge->changed_ns > SILENCE_NS && (gauge->failure || gauge->repeated);
}

static double energy_since_last(wp_gauge *gauge, int64_t now_ns, int64_t reading_uj)
{
    double seconds = wp_seconds((double)(now_ns - gauge->changed_ns));
    double range_j = (double)gauge->range_uj / 1e6;
    double joules = (double)(reading_uj - gauge->last_uj) / 1e6;
    if (joules < 0) {
        joules += range_j;
        if (joules < 0 || joules > IMPOSSIBLE_WATTS * WP_MAX(seconds, 0.05)) {
            add_gap(gauge, now_ns, WP_GAP_RESET);
            return 0;
        }
    }
    /* What it shows after a gap is kept: the true energy is at least that. */
    if (fell_silent(gauge, now_ns))
        add_silence(gauge, now_ns);
    else if (seconds > 5 && range_j > 0 && seconds * HIGH_WATTS > range_j)
        add_gap(gauge, now_ns, WP_GAP_UNWATCHED);
    return joules;
}

bool wp_gauge_update(wp_gauge *gauge, int64_t now_ns, int failure, int64_t reading_uj,
                     double *joules)
{
    if (failure) {
        gauge->failure = failure;
        return false;
    }
    if (gauge->started && reading_uj == gauge->last_uj) {
        gauge->repeated = true;
        return false;
    }
    *joules = 0;
    if (gauge->started)
        *joules = energy_since_last(gauge, now_ns, reading_uj);
    else if (gauge->failure)
        add_silence(gauge, now_ns);
    gauge->seen_j += *joules;
    gauge->started = true;
    gauge->last_uj = reading_uj;
    gauge->changed_ns = now_ns;
    gauge->repeated = false;
    gauge->failure = 0;
    return true;
}

void wp_gauge_finish(wp_gauge *gauge, int64_t now_ns)
{
    if (gauge->seen_j <= 0 || fell_silent(gauge, now_ns))
        add_silence(gauge, now_ns);
}

const char *wp_gauge_gap_reason(const wp_gauge *gauge)
{
    switch (gauge->gap_kind) {
    case WP_GAP_UNREADABLE:
        return gauge->gap_cause == EACCES || gauge->gap_cause == EPERM ? "was not permitted"
                                                                       : "could not be read";
    case WP_GAP_FROZEN:
        return "was frozen";
    case WP_GAP_RESET:
        return "was reset";
    case WP_GAP_UNWATCHED:
        break;
    }
    return "may have wrapped while the job was stopped";
}
