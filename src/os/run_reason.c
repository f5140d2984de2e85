#include "os/run_reason.h"

#include "base/scoped.h"
#include "os/segment.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define VARIABLE "WATTPATH_RUN_REASON"

typedef struct {
    _Atomic bool is_taken, is_written;
    wp_error reason;
    _Atomic int counts[WP_RUN_EVENTS];
} shared_reason;

static wp_segment *opened;

void wp_run_reason_open(void)
{
    if ((opened = wp_segment_create(WP_SEGMENT_ROOT + sizeof(shared_reason), true)))
        setenv(VARIABLE, wp_segment_word_of(opened).text, true);
}

const char *wp_run_reason(void)
{
    const shared_reason *shared = opened ? wp_segment_at(opened, WP_SEGMENT_ROOT) : NULL;
    return shared && shared->is_written ? shared->reason.text : NULL;
}

static void leave(const wp_error *reason)
{
    wp_segment *segment = wp_segment_attach_word(getenv(VARIABLE));
    shared_reason *shared = segment ? wp_segment_at(segment, WP_SEGMENT_ROOT) : NULL;
    if (shared && !atomic_exchange(&shared->is_taken, true)) {
        shared->reason = *reason;
        shared->is_written = true;
    }
    wp_segment_detach(segment);
}

void wp_warn_unmeasured(const char *format, ...)
{
    WP_KEEP_ERRNO;
    wp_error reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.text, sizeof reason.text, format, arguments);
    va_end(arguments);
    wp_warn("%s", reason.text);
    leave(&reason);
}

void wp_run_tell(wp_run_event event)
{
    WP_KEEP_ERRNO;
    wp_segment *segment = wp_segment_attach_word(getenv(VARIABLE));
    shared_reason *shared = segment ? wp_segment_at(segment, WP_SEGMENT_ROOT) : NULL;
    if (shared)
        shared->counts[event]++;
    wp_segment_detach(segment);
}

int wp_run_count(wp_run_event event)
{
    const shared_reason *shared = opened ? wp_segment_at(opened, WP_SEGMENT_ROOT) : NULL;
    return shared ? shared->counts[event] : 0;
}
