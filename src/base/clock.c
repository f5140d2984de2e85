#include "base/clock.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <time.h>

int64_t wp_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * WP_NS_PER_S + now.tv_nsec;
}

int64_t wp_thread_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * WP_NS_PER_S + used.tv_nsec;
}

void wp_sleep_ns(int64_t duration_ns)
{
    struct timespec left = {duration_ns / WP_NS_PER_S, duration_ns % WP_NS_PER_S};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

#if defined(__x86_64__)
#include <cpuid.h>

static bool counter_is_invariant(void)
{
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) || !(edx & (1U << 8)))
        return false;
    /* The kernel withdraws the counter from this list when it sees cores disagree. */
    char sources[256];
    return wp_read_text(sources, sizeof sources,
                        "/sys/devices/system/clocksource/clocksource0/available_clocksource") &&
           strstr(sources, "tsc");
}

/* Keeps the tightest of several tries, since any one of them may be interrupted. */
static void read_both_clocks(uint64_t *ticks, int64_t *now_ns)
{
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 16; attempt++) {
        uint64_t before = __builtin_ia32_rdtsc();
        int64_t between_ns = wp_monotonic_ns();
        uint64_t width = __builtin_ia32_rdtsc() - before;
        if (attempt == 0 || width < tightest) {
            tightest = width;
            *ticks = before + width / 2;
            *now_ns = between_ns;
        }
    }
}

void wp_clock_begin_calibration(wp_clock *clock)
{
    *clock = (wp_clock){0};
    if (counter_is_invariant())
        read_both_clocks(&clock->origin_ticks, &clock->origin_ns);
}

void wp_clock_end_calibration(wp_clock *clock)
{
    if (!clock->origin_ticks)
        return;
    int64_t missing_ns = clock->origin_ns + 2 * WP_NS_PER_MS - wp_monotonic_ns();
    if (missing_ns > 0)
        wp_sleep_ns(missing_ns);
    uint64_t ticks;
    int64_t now_ns;
    read_both_clocks(&ticks, &now_ns);
    if ((int64_t)(ticks - clock->origin_ticks) > (now_ns - clock->origin_ns) / 8)
        clock->ns_per_tick_q32 = (int64_t)(((__int128)(now_ns - clock->origin_ns) << 32) /
                                           (ticks - clock->origin_ticks));
}

#else

void wp_clock_begin_calibration(wp_clock *clock)
{
    *clock = (wp_clock){0};
}

void wp_clock_end_calibration(wp_clock *clock)
{
    (void)clock;
}

#endif
