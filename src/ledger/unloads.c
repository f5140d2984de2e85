#include "ledger/unloads.h"

#include "base/scoped.h"
#include "code/backtrace.h"
#include "code/modules.h"
#include "ledger/listener.h"

static _Atomic(void (*)(void)) listener;

void wp_call_after_unloads(void (*forget)(void))
{
    atomic_store(&listener, forget);
}

static void forget_last_callers(void)
{
    if (!atomic_load(&wp_recorder.recording))
        return;
    wp_segment *segment = wp_recorder.segment;
    WP_EACH_LINKED (wp_thread, thread, segment, wp_ledger_in(segment)->first_thread)
        WP_POKE(thread->stand.code_size, 0);
}

void wp_notice_unloads(void)
{
    static _Atomic unsigned long long noticed;
    WP_KEEP_ERRNO;
    WP_TELL_LISTENER(libraries_change, );
    unsigned long long count = wp_count_unloads();
    if (count == atomic_load(&noticed))
        return;
    void (*forget)(void) = atomic_load(&listener);
    if (forget)
        forget();
    wp_backtrace_after_unload();
    atomic_fetch_add(&wp_recorder.unloads, 1);
    forget_last_callers();
    /* Only now: a thread that opens the next library meanwhile must not take the work for done. */
    atomic_store(&noticed, count);
}
