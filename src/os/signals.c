#include "os/signals.h"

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
