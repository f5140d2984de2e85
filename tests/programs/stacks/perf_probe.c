/* Exits with 0 if this user may sample a thread of its own with perf_event_open. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = 1000000,
                                    .sample_type = PERF_SAMPLE_STACK_USER,
                                    .sample_stack_user = 1024,
                                    .exclude_kernel = 1};
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0;
}
