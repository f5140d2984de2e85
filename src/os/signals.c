#include "os/signals.h"

#include <errno.h>
#include <pthread.h>
#include <unwind.h>

/* Only a frame that a signal has interrupted points at an instruction instead of after one. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *interrupted)
{
    _Unwind_GetIPInfo(frame, interrupted);
    return *(int *)interrupted ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool wp_is_in_signal_handler(void)
{
    int interrupted = 0;
    _Unwind_Backtrace(look_at_frame, &interrupted);
    return interrupted;
}

void wp_block_signals(wp_signal_block *block)
{
    block->saved_errno = errno;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &block->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &block->cancellation);
}

void wp_restore_signals(const wp_signal_block *block)
{
    pthread_setcancelstate(block->cancellation, NULL);
    pthread_sigmask(SIG_SETMASK, &block->signals, NULL);
    errno = block->saved_errno;
}
