/* Passes sched_yield on. Between two polls it is no work, however long it takes. */
#include "base/scoped.h"
#include "ledger/recorder.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int yielder(void);

/* For a lock that spins before the constructors have run, when the loader must not be asked. */
static int ask_kernel(void)
{
    return (int)syscall(SYS_sched_yield);
}

static _Atomic(yielder *) next_yield = ask_kernel;

static __attribute__((constructor)) void find_next_yield(void)
{
    WP_KEEP_ERRNO;
    WP_POKE(next_yield, (yielder *)dlsym(RTLD_NEXT, "sched_yield"));
}

WP_EXPORT yielder own_sched_yield __asm__("sched_yield");
int own_sched_yield(void)
{
    wp_thread *thread = wp_this_thread;
    if (!thread || thread->open_frame || thread->waits_in || !thread->polling.is_waiting)
        return WP_PEEK(next_yield)();
    int64_t begin_ns = wp_now_ns();
    int result = WP_PEEK(next_yield)();
    thread->polling.excused_ns += wp_now_ns() - begin_ns;
    return result;
}
