#include "sources/stacks/timed_calls.h"

#include "base/scoped.h"

#include <sys/resource.h>
#include <unistd.h>

/* The CPU time takes system calls to read, so a reading serves the calls of this long. */
#define CPU_READING_LASTS_NS (500 * WP_NS_PER_US)

/* The linker defines these. */
extern const char timed_begin[] __asm__("__start_wp_timed") __attribute__((visibility("hidden")));
extern const char timed_end[] __asm__("__stop_wp_timed") __attribute__((visibility("hidden")));

void wp_timed_calls_describe(wp_session *session)
{
    session->timed_call_begin = (uintptr_t)timed_begin;
    session->timed_call_end = (uintptr_t)timed_end;
}

static long count_sleeps(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* A thread that has only lost its CPU to another was not blocked. */
static double find_blocked_share(const wp_own_thread *own, int64_t time_ns, int64_t end_ns)
{
    if (count_sleeps() == own->sleeps)
        return 0;
    int64_t off_cpu_ns = end_ns - own->cpu_read_ns - (wp_thread_cpu_ns() - own->cpu_ns);
    return (double)WP_MIN(WP_MAX(off_cpu_ns, 0), time_ns) / (double)time_ns;
}

/* A long call has its own time, and a short one stands for all since the last sample. */
static __attribute__((noinline)) void sample(wp_plain_call *call, int64_t time_ns, int64_t end_ns)
{
    WP_KEEP_ERRNO;
    wp_own_thread *own = &wp_this_sampled;
    /* A child of vfork has this thread's memory. */
    if (own->shared->tid != gettid())
        return;
    own->times_calls = atomic_load(&own->session->stage) == WP_SESSION_SAMPLING;
    int64_t period_ns = WP_PEEK(own->session->period_ns);
    int64_t weight_ns = WP_MAX(time_ns, period_ns);
    own->owed_ns -= weight_ns;
    double blocked_share = find_blocked_share(own, time_ns, end_ns);
    int64_t kind_ns[WP_TIME_KINDS] = {[WP_TIME_BLOCKED] =
                                          (int64_t)(blocked_share * (double)weight_ns)};
    kind_ns[WP_TIME_SYSTEM] = weight_ns - kind_ns[WP_TIME_BLOCKED];
    ucontext_t context;
    if (own->times_calls && getcontext(&context) == 0)
        wp_copy_stack(&context, (const void *)call, kind_ns);
}

__attribute__((section("wp_timed"))) long wp_time_call(long a, long b, long c, long d, long e,
                                                       wp_plain_call *call)
{
    wp_own_thread *own = &wp_this_sampled;
    int64_t begin_ns = wp_monotonic_ns();
    if (begin_ns - own->cpu_read_ns > CPU_READING_LASTS_NS) {
        own->cpu_ns = wp_thread_cpu_ns();
        own->sleeps = count_sleeps();
        own->cpu_read_ns = begin_ns;
    }
    long result = call(a, b, c, d, e);
    int64_t end_ns = wp_monotonic_ns();
    if (own->times_calls && end_ns > begin_ns &&
        (own->owed_ns += end_ns - begin_ns) >= WP_PEEK(own->session->period_ns))
        sample(call, end_ns - begin_ns, end_ns);
    return result;
}
