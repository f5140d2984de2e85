#include "compat/mpitrace/span.h"

#include "os/process.h"

#include <sys/resource.h>

static wp_usage usage_at(int64_t clock_ns)
{
    struct rusage used = {0};
    getrusage(RUSAGE_SELF, &used);
    return (wp_usage){clock_ns, wp_timeval_ns(used.ru_utime), wp_timeval_ns(used.ru_stime),
                      used.ru_nivcsw};
}

void wp_span_start(wp_profile_span *span, int64_t clock_ns)
{
    if (span->runs)
        return;
    span->runs = true;
    span->last_start = usage_at(clock_ns);
    if (span->starts++ == 0)
        span->first_start = span->last_start;
}

void wp_span_stop(wp_profile_span *span, int64_t clock_ns)
{
    if (!span->runs)
        return;
    span->runs = false;
    span->last_stop = usage_at(clock_ns);
    span->running_ns += clock_ns - span->last_start.clock_ns;
}

wp_usage wp_span_usage(const wp_profile_span *span)
{
    const wp_usage *from = &span->first_start, *to = &span->last_stop;
    return (wp_usage){to->clock_ns - from->clock_ns, to->user_ns - from->user_ns,
                      to->system_ns - from->system_ns, to->switches - from->switches};
}

double wp_peak_memory_mib(void)
{
    struct rusage used = {0};
    getrusage(RUSAGE_SELF, &used);
    return (double)used.ru_maxrss / 1024;
}
